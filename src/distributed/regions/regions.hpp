#pragma once

#include "distributed/regions/map.hpp"
#include "engine/memory_plan.hpp"
#include "engine/reference_set.hpp"

namespace kith::regions {

/// References in few dimensions, dealt out anew so that each rank has a region of space. It keeps
/// them in the order of their indices, so that ties fall as they would among all references.
struct Region {
  /// `references` are this rank's slice, contiguous on the device, from `first_index` on. They are
  /// not needed afterwards. Throws BadValue. Collective.
  Region(Context const& context, Points const& references, std::int64_t first_index);

  Range slice; ///< The indices of this rank's.
  ExchangeStatistics statistics;
  std::optional<Map> map;
  Route dealt;                  ///< The way that the slices' references came.
  Vector<std::int64_t> indices; ///< Of the region's references.
  std::optional<Shard> shard;
};

/// A search of the regions of all ranks. A query meets only those that may have its neighbours.
class Regions final : public ReferenceSet {
public:
  /// `restricted` describes this rank's slice. No rank brings more than `piece` queries at a time,
  /// and they are contiguous on the device. Collective.
  Regions(Context const& context, Region& region, RestrictedRows const& restricted,
          Shape const& shape, std::int64_t piece);

  void nearest(Context const& context, Queries const& queries,
               Destination const& destination) override;
  WithinLists within(Context const& context, Queries const& queries, std::int64_t room) override;

private:
  /// The points of the queries that a route brings to this rank, and their groups.
  OwnedQueries receive(Distributor& distributor, Route const& route, Queries const& queries) const;
  /// Their lists in this region, with the indices that the references have among all.
  NeighbourLists search_here(Context const& context, Queries const& queries, std::int64_t length);
  void search_elsewhere(Context const& context, Queries const& queries,
                        NeighbourLists const& lists);

  Region& region_;
  bool staged_;
  bool grouped_;
  RegionLimits limits_;
  std::vector<std::uint8_t> marks_;
  Restriction local_; ///< The restriction on this region's rows.
  std::optional<ShardSearch> search_;
};

} // namespace kith::regions
