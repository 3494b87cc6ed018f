#pragma once

#include "filters/cpu/int8_kernels.hpp"

#include <kith/points.hpp>

namespace kith::cpu {

/// Divides a task on rows in Format::int8_strips() among the threads. Returns as FilterRow::run.
int run_int8_filter(ExecutionSpace const& space, Int8Kernel const& kernel, FilterTask const& task);

} // namespace kith::cpu
