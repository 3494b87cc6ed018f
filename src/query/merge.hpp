#pragma once

#include "query/neighbour.hpp"

namespace kith {

/// Lists from several sets of references that share no index: (part, query, rank).
using PartialLists = Kokkos::View<Neighbour const***, Kokkos::LayoutRight, MemorySpace>;

/// Writes each query's best neighbours over all parts, as many as a part's list has, in order.
/// `merged` must not overlap `parts`. Asynchronous.
void merge(ExecutionSpace const& space, PartialLists const& parts, NeighbourLists const& merged);

} // namespace kith
