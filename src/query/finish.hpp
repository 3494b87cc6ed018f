#pragma once

#include "query/destination.hpp"

namespace kith {

/// Writes final lists to a destination of the nearest neighbours, and waits for it. List i is that
/// of query `rows[i]`, or without `rows` of query i. A self-search reorders the lists. Final rows
/// get no neighbour above its query's threshold. Throws if a key overflowed or a distance does not
/// fit.
void finish(ExecutionSpace const& space, Queries const& queries, NeighbourLists const& lists,
            Destination const& destination, std::int64_t const* rows = nullptr);

/// Replaces each neighbour's index, which is a place in `indices`, by what is there.
void renumber(ExecutionSpace const& space, Neighbour* items, std::int64_t count,
              std::int64_t const* indices);

} // namespace kith
