#pragma once

#include "query/search.hpp"
#include "scan/find_clusters.hpp"

namespace kith {

/// The balls of some clusters, on the device.
class Balls {
public:
  static constexpr std::int16_t none = -1;

  Balls(ExecutionSpace const& space, std::vector<Cluster> const& clusters);

  /// The number of the ball that holds each selected point, or `none`.
  ///
  /// For queries, `reaches` gets by their numbers a key such that the ball holds every reference
  /// with no greater key. A radius search whose threshold is above that has no ball.
  std::vector<std::int16_t> assignments_of(Search const& search, Points const& points,
                                           Selection const& selection,
                                           double* reaches = nullptr) const;

  /// A ball's centre, in whole packs.
  Vector<double> centre(std::int64_t ball) const {
    return Kokkos::subview(centres_, std::pair(ball * columns_, (ball + 1) * columns_));
  }

private:
  std::int64_t columns_ = 0;
  Vector<double> centres_;
  Vector<double> radii_;
};

} // namespace kith
