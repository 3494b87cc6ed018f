#pragma once

#include "distributed/regions/regions.hpp"

namespace kith {

/// The references of all ranks in trees: a lone rank's, or one for each region of space.
struct Trees {
  Context const& context;
  tree::TreeView tree;     ///< This rank's, which may be empty.
  regions::Region* region; ///< Null on a lone rank.
  std::int64_t piece;      ///< The most queries that a rank takes at a time.

  /// Gets the points that have arrived here, and sends along the route whatever else they need.
  using Visit = std::function<void(Distributor&, regions::Route const&, Points const& arrived)>;

  /// Sends points, contiguous on the device, to the regions that their balls reach, other than
  /// that of rank `skipped`. A lone rank does nothing. Collective.
  void forward(Points const& points, double threshold, int skipped, Visit const& visit) const {
    if (region == nullptr) {
      return;
    }
    Distributor distributor(context.comm, context.space, context.planner->machine().staged,
                            &region->statistics.visit_bytes);
    Vector<double> thresholds;
    context.comm.together([&] {
      thresholds = uninitialised<Vector<double>>(context.space, "Kith::Trees::keys", points.rows);
      Kokkos::deep_copy(context.space, thresholds, threshold);
    });
    region->map->for_each_route(
        distributor, points, thresholds.data(), skipped, piece, [&](regions::Route const& route) {
          region->statistics.visits += route.sent();
          visit(distributor, route, route.forward(distributor, points).points);
          context.pauses->pause();
        });
  }

  /// The same for this rank's references that are near a border.
  void cross_borders(double threshold, Visit const& visit) const {
    if (region != nullptr) {
      forward(region->shard->references(), threshold, context.comm.rank(), visit);
    }
  }
};

/// Answers a request in batches, as an index does.
using Answering = std::function<void(Request const&, Receiver const&)>;

} // namespace kith
