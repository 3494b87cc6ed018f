#pragma once

#include "scan/format.hpp"

#include <kith/options.hpp>

namespace kith {

/// The format that a filter multiplies.
Format format_of(ExecutionSpace const& space, Filter filter);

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
               FilterScratch const& scratch);

} // namespace kith
