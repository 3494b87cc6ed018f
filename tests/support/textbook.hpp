#pragma once

#include "support/point_set.hpp"

#include <kith/options.hpp>

#include <vector>

namespace kith::test {

/// The distance from a query to each reference, by the formulas in SciPy's manual and in long
/// double. It shares no code with the library, and agrees with it only up to rounding.
std::vector<double> textbook_distances(PointSet const& references, PointSet const& queries,
                                       std::int64_t query, Options const& options);

} // namespace kith::test
