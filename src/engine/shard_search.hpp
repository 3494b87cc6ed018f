#pragma once

#include "engine/shard.hpp"

namespace kith {

/// One search of one shard, under a restriction, by the method that the planner chooses for all its
/// queries. Nothing here is collective.
class ShardSearch {
public:
  /// Prepares the shard. Of `shape`, only what describes the queries counts.
  ShardSearch(Context const& context, Shard& shard, RestrictedRows const& restricted, Shape shape);

  void nearest(Context const& context, Queries const& queries, Destination const& destination);
  WithinLists within(Context const& context, Queries const& queries, std::int64_t most);

private:
  Shard& shard_;
  EligiblePart eligible_;
  Method method_;
};

/// Prepares a shard by the planner's method for this search, and returns that.
Method prepare_for(Context const& context, Shard& shard, Shape const& shape, double subsets = 0);

} // namespace kith
