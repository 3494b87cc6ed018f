#pragma once

// The filters for CPUs. They take rows in Format::int8(), and return as run_filter.

#include "filters/cpu/int8_kernels.hpp"

#include <kith/options.hpp>
#include <kith/points.hpp>

#include <vector>

namespace kith::cpu {

struct Int8Filter {
  Filter filter;
  Int8Kernel kernel;
};

/// Those that this build and processor have, the fastest first.
std::vector<Int8Filter> const& int8_filters();

/// Null unless `filter` is one of them.
Int8Filter const* find_int8_filter(Filter filter);

int run_int8_filter(ExecutionSpace const& space, Int8Filter const& filter, FilterTask const& task);

} // namespace kith::cpu
