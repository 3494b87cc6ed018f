#pragma once

#include "query/eligibility.hpp"
#include "query/pool.hpp"
#include "scan/prepare.hpp"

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

/// What a round tells the host. It lies on the device.
struct RoundStatus {
  std::uint32_t unresolved; ///< The length of the list of queries that must go round again.
  std::uint32_t overflowed; ///< Queries whose lists were full, or far longer than k.
  int suspect;              ///< Set if a query has a value that cannot be searched.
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

  /// What the candidates' scores prove.
  Bounds bounds;
  QueryTerms const* terms = nullptr;
  int groups = 0; ///< If not 0, the lists hold this many of a sample.
  /// Only raises each score threshold to that of the k-th key among the best candidates.
  bool tightens = false;
  /// Gets the numbers of the queries whose lists are not proved right.
  std::int64_t* unproved = nullptr;
  RoundStatus* status = nullptr;
  /// If the candidates are from only some references: by the queries' numbers, a key up to which
  /// there are no others.
  double const* reaches = nullptr;

  /// The list of a slice and a query is row `rows[slice × queries + query]` of the destination.
  Destination destination;
  Selection rows;
};

/// Workspace for one list.
std::int64_t refine_bytes(std::int64_t k, int team_size);

void refine(ExecutionSpace const& space, RefineTask const& task, int team_size,
            Workspace& workspace);

} // namespace kith
