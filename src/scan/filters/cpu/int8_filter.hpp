#pragma once

// The filters for CPUs. They take rows in Format::int8(), and cannot sample.

#include "scan/filters/cpu/int8_kernels.hpp"

#include <kith/options.hpp>
#include <kith/points.hpp>

#include <vector>

namespace kith::cpu {

struct Int8Filter {
  Filter filter;
  Int8Kernel kernel;
  int patch_queries; ///< The kernel multiplies this many at a time.
  int query_offset;  ///< What makes the queries' codes unsigned, if they must be.
};

/// Those that this build and processor have, the fastest first.
std::vector<Int8Filter> const& int8_filters();

/// Null unless `filter` is one of them.
Int8Filter const* find_int8_filter(Filter filter);

void run_int8_filter(ExecutionSpace const& space, Int8Filter const& filter, FilterTask const& task);

} // namespace kith::cpu
