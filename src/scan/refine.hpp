#pragma once

#include "scan/eligibility.hpp"
#include "scan/prepare.hpp"
#include "select/pool.hpp"

namespace kith {

/// Where a search leaves its neighbours: the k best in `lists`, or with k = 0 all in `pool`.
struct Destination {
  std::int64_t k = 0;
  Neighbour* lists = nullptr;
  Pool pool;
  /// If not negative, the first query is the reference of this index, and so on. A pool does not
  /// get a query's own row.
  std::int64_t first_self = -1;
};

/// The exact step: float64 keys of some references for each query, and a choice among them.
struct RefineTask {
  References references;
  WideRows queries;
  BatchThresholds thresholds; ///< Its selection gives each query's number.
  Eligibility eligibility;

  /// The references to try. With no candidate lists, all that are eligible are, in `slices` runs
  /// that each give a list of their own.
  CandidateLists candidates;
  Copies copies; ///< Tried besides the candidates.
  Scramble scramble;
  std::int64_t slices = 1;

  /// The list of a slice and a query is row `rows[slice × queries + query]` of the destination.
  Destination destination;
  Selection rows;
};

/// Workspace for one list.
std::int64_t refine_bytes(std::int64_t k, int team_size);

void refine(ExecutionSpace const& space, RefineTask const& task, int team_size,
            Workspace& workspace);

} // namespace kith
