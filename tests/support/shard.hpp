#pragma once

#include "engine/shard_search.hpp"

namespace kith::test {

/// Fills lists from a shard of its own, as an index would before it turns keys into distances.
inline void find_lists(Points const& references, Options const& options, Queries const& queries,
                       NeighbourLists const& lists) {
  Communicator const lone;
  Planner planner(this_machine(), options, references.type, references.columns);
  Statistics statistics;
  Seconds seconds;
  Context const context{lone, {}, &planner, &statistics, &seconds, nullptr};
  Shard shard({}, references, planner.options());
  Destination const destination(lists);
  ShardSearch(context, shard, {{}, references.rows, 0, 0},
              {0, queries.count(), references.columns, destination.length})
      .nearest(context, queries, destination);
}

} // namespace kith::test
