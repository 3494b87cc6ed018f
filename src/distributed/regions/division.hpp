#pragma once

#include "distributed/regions/costs.hpp"
#include "distributed/regions/regions.hpp"

namespace kith::regions {

/// Decides when a DistributedIndex is to have regions, and then owns them. Calls are collective.
class Division {
public:
  /// `job` describes the references. Searches may take `memory` for their batches, and the regions
  /// `spare_bytes` beside what their shard does.
  Division(Communicator const& comm, Job job, ExchangeOptions const& exchange, std::int64_t memory,
           std::size_t spare_bytes);

  /// Whether regions are wanted before any search.
  bool is_due() const;
  void divide(ExecutionSpace const& space, Points const& slice);

  /// Divides if this search and those before repay it. Returns how many queries a rank may bring
  /// to the regions at a time, which is `most` at most, or 0 if the search is not to use them.
  std::int64_t prepare(ExecutionSpace const& space, Points const& slice, BatchShape const& shape,
                       std::int64_t queries, std::int64_t most);

  /// Null until they are made. Not collective.
  Regions* regions() const { return regions_.get(); }

private:
  bool is_allowed() const { return exchange_.regions.value_or(true) && job_.is_possible(); }
  bool has_room() const;

  Communicator const& comm_;
  Job job_;
  ExchangeOptions exchange_;
  std::int64_t memory_;
  std::size_t spare_bytes_;
  std::int64_t node_ranks_;
  std::int64_t answered_ = 0; ///< The queries of all searches.
  std::unique_ptr<Regions> regions_;
};

/// Brings this rank's queries, and their `groups` unless that is null, to the device, at most
/// `piece` at a time. All ranks have as many turns. Collective.
void for_each_piece(Communicator const& comm, ExecutionSpace const& space, Points const& mine,
                    std::int64_t first, std::vector<std::int64_t> const* groups, std::int64_t piece,
                    std::function<void(Range rows, BatchQueries const&)> const& turn);

} // namespace kith::regions
