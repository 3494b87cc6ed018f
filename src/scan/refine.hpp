#pragma once

#include "core/references.hpp"
#include "scan/prepare.hpp"
#include "select/neighbour.hpp"

namespace kith {

/// The exact step: float64 keys of some references for each query, and the k best of those.
struct RefineTask {
  References references;
  WideRows queries;
  BatchThresholds thresholds;
  std::int64_t k = 0;

  /// The references to try. With no candidate lists, all are, in `slices` runs that each give a
  /// list of their own.
  CandidateLists candidates;
  Scramble scramble;
  std::int64_t slices = 1;

  /// The list of a slice and a query is row `rows[slice × queries + query]` of `lists`.
  Neighbour* lists = nullptr;
  Selection rows;
};

/// Workspace for one list.
std::int64_t refine_bytes(std::int64_t k, int team_size);

void refine(ExecutionSpace const& space, RefineTask const& task, int team_size,
            Workspace& workspace);

} // namespace kith
