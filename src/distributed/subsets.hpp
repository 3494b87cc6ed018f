#pragma once

#include "engine/shard.hpp"

namespace kith {

/// Fills the lists as Shard::search would, by copying out the few references that a group of
/// queries may see and searching only those. Returns false, with nothing found, where that would
/// not pay, would take more than `spare_bytes`, or meets a bad query. Only a CPU does it: on a GPU
/// each copy would cost allocations and launches of its own.
bool search_subsets(ExecutionSpace const& space, Shard const& shard, Eligibility const& eligibility,
                    Points const& queries, NeighbourLists const& lists, std::size_t spare_bytes);

} // namespace kith
