#pragma once

#include "case.hpp"
#include "device_points.hpp"

#include <kith/error.hpp>

namespace kith::benchmark {

/// The references or the queries of a case. Unless they come from a file, each value is a hash of
/// its place, so every run gets the same points, and all of them are made at once on the device.
DevicePoints generate(Case const& wanted, Role role);

} // namespace kith::benchmark
