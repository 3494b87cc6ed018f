#pragma once

#include "base/partition.hpp"
#include "base/views.hpp"
#include "query/neighbour.hpp"
#include <kith/communicator.hpp>

#include <vector>

// What ranks tell each other about a batch's lists, so that each refines fewer candidates.
// Every function is collective, and gives all ranks the same.
namespace kith {

/// For each query, a key that its last true neighbour does not exceed.
///
/// With lists of length L on P ranks, two such keys are at hand: the least of the ranks' L-th keys,
/// and the greatest of their ceil(L / P)-th. Either has L distinct references at or below it.
Vector<double> conservative_thresholds(Communicator const& comm, ExecutionSpace const& space,
                                       NeighbourLists const& lists);

/// For each query, the key at `place` (from 0) in the list of the rank that has it among its
/// `rows`.
Vector<double> guess_thresholds(Communicator const& comm, ExecutionSpace const& space,
                                NeighbourLists const& lists, Range rows, std::int64_t place);

/// The queries for which the ranks have, between them, less than a full list within the threshold.
/// For all others it was high enough, so no true neighbour was left out.
std::vector<std::int64_t> unproved_queries(Communicator const& comm, ExecutionSpace const& space,
                                           NeighbourLists const& lists,
                                           Vector<double> const& thresholds);

} // namespace kith
