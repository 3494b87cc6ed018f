#pragma once

#include "core/shard.hpp"
#include "distributed/communicator.hpp"
#include "distributed/partition.hpp"

namespace kith {

/// For each query of a batch, a key that its last true neighbour does not exceed, from what all
/// ranks have found so far. This rank has lists for the rows `known`. Collective.
///
/// With lists of length L on P ranks, two such keys are at hand: the least of the ranks' L-th keys,
/// and the greatest of their ceil(L / P)-th. Either has L distinct references at or below it.
Thresholds share_thresholds(Communicator const& comm, ExecutionSpace const& space,
                            NeighbourLists const& lists, Range known);

} // namespace kith
