#pragma once

#include "device_points.hpp"

#include <kith/options.hpp>
#include <kith/result.hpp>

namespace kith::benchmark {

/// How many of `samples` evenly spread queries have a wrong row in `found`, by float64 arithmetic
/// on every reference. Distances within a relative 1e-11 count as tied, in either order.
std::int64_t count_wrong(DevicePoints const& references, DevicePoints const& queries,
                         Options const& options, Neighbours<float> const& found,
                         std::int64_t samples);

} // namespace kith::benchmark
