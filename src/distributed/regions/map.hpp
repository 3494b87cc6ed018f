#pragma once

#include "distributed/regions/route.hpp"
#include "distributed/regions/splits.hpp"
#include "tree/placement.hpp"

namespace kith::regions {

/// Round the positions of the references below a node.
struct Box {
  float low[tree::most_axes];
  float high[tree::most_axes];
};

/// A map as kernels see it.
struct MapView {
  tree::Placement placement;
  Split const* splits = nullptr;
  Box const* boxes = nullptr;
};

/// Which rank has which part of space. It uses the positions and the margin of the tree.
class Map {
public:
  /// From a sample of all ranks' references, which are contiguous on the device. Collective.
  Map(Distributor const& distributor, Points const& references, Options const& options);

  /// Addresses each point to the rank whose part it lies in. `first` is the number of the first
  /// point. Throws BadValue.
  Vector<Address> addresses(ExecutionSpace const& space, Points const& points, std::int64_t first,
                            Role role) const;

  /// Tells all ranks where the references lie that this one has got. Collective.
  void measure(Distributor const& distributor, Points const& region);

  /// Calls `travel` with routes that between them take each query to every rank, but `skipped`,
  /// that may have a reference within its threshold. Each has about `most` rows at most.
  /// Collective.
  void for_each_route(Distributor const& distributor, Points const& queries,
                      double const* thresholds, int skipped, std::int64_t most,
                      std::function<void(Route const&)> const& travel) const;

private:
  Options options_;
  std::vector<Split> host_splits_;
  Vector<Split> splits_;
  Vector<Box> boxes_;
  MapView view_;
};

} // namespace kith::regions
