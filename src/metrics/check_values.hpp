#pragma once

#include "metrics/metrics.hpp"

#include <kith/error.hpp>

namespace kith {

/// Throws BadValue for the first coordinate of `points`, on the device, that cannot be searched.
/// This costs a pass, so kernels that read the points anyway say whether it is needed.
/// Also writes each row's `statistics`, if those are wanted and the points are contiguous.
void check_values(ExecutionSpace const& space, Points const& points, Definition definition,
                  Role role, std::int64_t first_row, RowStatistics* statistics = nullptr);

/// A quick pass over contiguous points on the device, for a caller that has no other to make.
bool are_finite(ExecutionSpace const& space, Points const& points);

} // namespace kith
