#pragma once

// The filter for metrics with no product form: each thread estimates a patch of pairs in registers.
// It takes rows in Format::direct(), and cannot sample.

#include "filters/bounds.hpp"

namespace kith {

void run_direct_filter(ExecutionSpace const& space, FilterTask const& task, Bounds const& bounds);

} // namespace kith
