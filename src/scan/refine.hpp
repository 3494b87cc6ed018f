#pragma once

#include "scan/key_task.hpp"
#include "scan/prepare.hpp"

namespace kith {

/// Where a round reports the queries whose lists it could not prove right.
struct Unproved {
  std::int64_t* queries = nullptr; ///< Their numbers.
  RoundStatus* status = nullptr;
};

/// A batch of queries, and what a filter has left of the references for each.
struct RefineTask : KeyTask {
  RefineTask(KeyTask const& batch, PreparedReferences const& prepared, Unproved const& to)
      : KeyTask(batch), copies(prepared.arrangement.copies), scramble(prepared.arrangement.rows),
        bounds(prepared.bounds), unproved(to) {}

  CandidateLists candidates;
  int groups = 0; ///< If not 0, the lists hold this many of a sample.
  Copies copies;  ///< These bypass the filter.
  Scramble scramble;
  Bounds bounds;
  QueryTerms const* terms = nullptr;
  Unproved unproved;
};

/// The exact step: chooses each query's neighbours among its candidates by their float64 keys, and
/// proves that the filter dropped none.
void refine(ExecutionSpace const& space, RefineTask const& task, int team_size,
            Workspace& workspace);

/// Raises each query's score threshold to that of the `rank`-th key among its best candidates.
void tighten_by_keys(ExecutionSpace const& space, RefineTask task, std::int64_t rank, int team_size,
                     Workspace& workspace);

} // namespace kith
