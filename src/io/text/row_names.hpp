#pragma once

#include "io/text/table.hpp"

namespace kith::io {

/// Stops where a column may as well name the rows as be a coordinate: a first column that counts
/// up by one, or one that is named like an id and holds fractions.
void refuse_unclear_row_names(Table const& table, ReadOptions const& options);

} // namespace kith::io
