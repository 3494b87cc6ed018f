#pragma once

// When two labels or group ids are the same.

#include <optional>
#include <string>

namespace kith::app {

/// The value, if the text is a finite number. Whole numbers beyond 2^53 stay apart.
std::optional<long double> value_of(std::string const& text);

/// Equal for texts that are surely the same: in Unicode's composed form, from UTF-8 or Latin-1,
/// and among `numbers` without what a conversion to floating point adds. So 1 is 1.0 and 1.0e+00,
/// but 1.1 is not 1.10.
std::string standard_spelling(std::string const& text, bool numbers);

/// Equal also for texts that may be the same: those that differ only in letter case, in a closing
/// full stop, or in how a number is written.
std::string loose_spelling(std::string const& text);

} // namespace kith::app
