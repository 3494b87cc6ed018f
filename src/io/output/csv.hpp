#pragma once

#include <string>
#include <string_view>

namespace kith::io {

/// A name or a label as one CSV field. It is quoted where it must be, and gets a leading
/// apostrophe where a spreadsheet would take it for a formula.
std::string csv_field(std::string_view text);

} // namespace kith::io
