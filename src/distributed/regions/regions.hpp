#pragma once

#include "base/stopwatch.hpp"
#include "distributed/batches.hpp"
#include "distributed/regions/map.hpp"
#include "tree/output.hpp"

#include <kith/distributed_index.hpp>

namespace kith::regions {

/// References in few dimensions, dealt out anew so that each rank has a region of space. A query
/// meets only the ranks that may have its neighbours. Calls are collective, but for the last two.
///
/// A region keeps its references in the order of their indices, so that its ties fall as they would
/// among all references.
class Regions {
public:
  /// `slice` is this rank's references, contiguous on the device, from options.index_offset on. It
  /// is not needed afterwards. The options are resolved, and allow a tree. Throws BadValue.
  /// It may take `spare_bytes` beside what its shard does.
  Regions(Communicator const& comm, ExecutionSpace const& space, Points const& slice,
          Options const& options, bool staged, std::size_t spare_bytes);

  /// Limits the searches that follow. The group of the first reference of this rank's slice is
  /// restriction.reference_groups[first_group].
  void restrict_to(ExecutionSpace const& space, Restriction const& restriction,
                   std::int64_t first_group);

  /// Writes the result for this rank's queries, which are contiguous on the device. In a
  /// self-search their numbers are their indices. `piece` is the same on all ranks: none brings
  /// more queries, and memory is spent as batch_bytes() says for that many.
  void search(ExecutionSpace const& space, Request const& request, BatchQueries const& mine,
              std::int64_t piece, tree::FinalRows const& result);

  /// The neighbours of such queries within their thresholds. If any rank would have to hold more
  /// than `room`, all ranks only count.
  WithinLists search_within(ExecutionSpace const& space, BatchQueries const& mine,
                            std::int64_t piece, Thresholds const& thresholds, bool skip_self,
                            std::int64_t room);

  /// The same for queries that come in batches of at most `batch`, from `fetch`, which gives this
  /// rank's piece. Batches shrink until their lists fit the room.
  void search_within(ExecutionSpace const& space, Range queries, std::int64_t batch,
                     WithinSearch const& search,
                     std::function<BatchQueries(Partition const&)> const& fetch);

  ExchangeStatistics const& statistics() const { return statistics_; }
  /// The time that this rank has spent searching, without waiting for others.
  double busy_seconds() const { return busy_seconds_; }

private:
  /// Queries that have come to this rank.
  struct Forwarded {
    Vector<char> storage;
    Points points;
    Vector<char> groups;
  };

  Forwarded receive(Distributor& distributor, Route const& route, Points const& points,
                    void const* groups) const;
  Eligibility eligibility_of(Forwarded const& forwarded) const {
    return eligible_->for_queries(as<std::int64_t>(forwarded.groups));
  }
  /// The lists of the forwarded in this region, with the indices that the references have among
  /// all.
  Vector<char> search_here(ExecutionSpace const& space, Forwarded const& forwarded,
                           std::int64_t length, double const* thresholds);
  void search_elsewhere(ExecutionSpace const& space, Forwarded const& forwarded,
                        NeighbourLists const& lists, std::int64_t most);

  template <class Work>
  void work(Work const& step) {
    comm_.together([&] { timed(busy_seconds_, step); });
  }

  Communicator const& comm_;
  bool staged_;
  std::size_t spare_bytes_;
  Range slice_; ///< Its indices.
  ExchangeStatistics statistics_;
  double busy_seconds_ = 0;
  std::optional<Map> map_;
  Route dealt_; ///< The way that the slices' references came.
  Vector<char> points_;
  Vector<std::int64_t> indices_;
  std::optional<Shard> shard_;
  std::optional<EligibleRows> eligible_;
  bool grouped_ = false;
};

} // namespace kith::regions
