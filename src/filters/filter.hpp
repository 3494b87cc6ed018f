#pragma once

#include "filters/bounds.hpp"

#include <kith/options.hpp>

namespace kith {

/// The filter that `wanted` stands for with this metric. Throws if it cannot run here.
Filter resolve_filter(Filter wanted, Definition definition);

inline bool is_tensor_int8(Filter filter) {
  return filter == Filter::wgmma_int8 || filter == Filter::mma_int8;
}

/// The format that a filter takes. Without a `space` to try gemm on, only its sizes are sure.
Format format_of(Filter filter, Definition definition, ExecutionSpace const* space = nullptr);

/// Memory that a filter uses as it likes.
struct FilterScratch {
  void* data = nullptr;
  std::int64_t bytes = 0;
};

/// The scratch that a filter wants for a search, at most `most` if it can do with that.
std::int64_t filter_scratch_bytes(Filter filter, std::int64_t queries, std::int64_t references,
                                  std::int64_t most);

/// Starts a task. For a sample, returns the number of scores that each query gets; otherwise 0.
int run_filter(ExecutionSpace const& space, Filter filter, FilterTask const& task,
               Bounds const& bounds, FilterScratch const& scratch);

} // namespace kith
