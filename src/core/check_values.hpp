#pragma once

#include <kith/error.hpp>
#include <kith/options.hpp>
#include <kith/points.hpp>

namespace kith {

/// Throws BadValue for the first coordinate of `points`, on the device, that cannot be searched.
/// This costs a pass, so kernels that read the points anyway say whether it is needed.
void check_values(ExecutionSpace const& space, Points const& points, Metric metric, Role role,
                  std::int64_t first_row);

} // namespace kith
