#pragma once

#include "engine/shard.hpp"

#include <memory>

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
  /// A copy of the references that some queries see, in the order of their indices, so that ties
  /// fall as they would among all.
  struct Subset {
    Subset(Context const& context, Shard const& whole, std::int64_t const* its_rows, Shape shape);

    /// The lists have the references' indices in `whole`.
    NeighbourLists search(Context const& context, Queries const& queries, std::int64_t length);

    Planner planner;
    std::int64_t const* rows; ///< In the whole shard.
    std::int64_t index_offset;
    std::optional<Shard> shard;
    Method method;
  };

  /// Returns false, with nothing found, if the copies would take too much memory.
  bool search_subsets(Context const& context, Queries queries, Destination const& destination);

  Shard& shard_;
  EligiblePart eligible_;
  Shape shape_;
  Method method_;
  std::unique_ptr<Subset> allowed_; ///< Serves every batch, if there are no groups.
};

/// Prepares a shard by the planner's method for this search, and returns that.
Method prepare_for(Context const& context, Shard& shard, Shape const& shape, double subsets = 0);

} // namespace kith
