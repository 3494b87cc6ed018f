#pragma once

// The tree's margin in both directions: an estimate can also prove that a pair is within a
// threshold, and then the pair needs no key. That spares reading the stored points, which are not
// in the tree's order.

#include "tree/geometry.hpp"

#include <algorithm>

namespace kith::tree {

/// Twice the relative error of an estimate, which leaves as much for rounding the limits.
inline constexpr float margin = 0x1p-18F;
/// A position below this is further than this from any that was clamped.
inline constexpr float unclamped = 0x1p58F;

/// How much further apart a pair may be than its positions are, and how much nearer. Clamping only
/// brings positions closer, so the two differ for a query that is far out.
struct Slack {
  float further = 0;
  float nearer = 0;
};

/// A threshold as distances between exact positions.
struct Reach {
  float inner = -HUGE_VALF; ///< A pair that is nearer is within the threshold.
  float outer = -HUGE_VALF; ///< One that is further is not.

  /// The same for the estimates of a query with this slack.
  KOKKOS_FORCEINLINE_FUNCTION Reach of_estimates(Slack slack, bool squares) const {
    float const low = most(inner - slack.further, 0.0F) * (1 - margin);
    float const high = (outer + slack.nearer) * (1 + margin);
    return {squares ? low * low : low, squares ? high * high : high};
  }
};

/// A negative threshold holds no pair.
inline Reach reach_of(Placement const& placement, double threshold) {
  if (threshold < 0) {
    return {};
  }
  bool const minkowski = placement.metric == Metric::minkowski;
  bool const squares = placement.norm == Norm::squares;
  // A Minkowski distance is at most so many times its estimate.
  double const stretch =
      minkowski ? std::pow(placement.axes, 1 / placement.p - (squares ? 0.5 : 0)) : 1;
  double const factor = placement.metric == Metric::haversine ? metrics::Haversine::key_factor : 1;
  double const distance = squares && !minkowski ? std::sqrt(threshold / factor) : threshold;
  double const underflow = squares && !minkowski ? 0x1p-530 : 0;
  double const inner = (distance - underflow) * placement.scale / stretch;
  double const outer = (distance + underflow) * placement.scale;
  return {static_cast<float>(std::clamp(inner, 0.0, double{unclamped})),
          outer < FLT_MAX ? static_cast<float>(outer) : HUGE_VALF};
}

/// One of the tree's own points, by its place, or else a row of some queries.
template <class Geometry>
struct Origin {
  bool own;
  Points const& queries;
  std::int64_t number;

  KOKKOS_FORCEINLINE_FUNCTION void read(TreeView const& tree,
                                        double (&point)[Geometry::axes]) const {
    own ? Geometry::read(tree, number, point) : tree.placement.read(queries, number, point);
  }

  KOKKOS_FORCEINLINE_FUNCTION double key(TreeView const& tree, std::int64_t place) const {
    double point[Geometry::axes];
    read(tree, point);
    return Geometry::key(tree, point, place);
  }

  /// Returns the slack, which is infinite if the position means nothing.
  KOKKOS_FORCEINLINE_FUNCTION Slack
  place(TreeView const& tree, typename Geometry::Real (&position)[Geometry::axes]) const {
    Placement const& placement = tree.placement;
    bool const in_leaf = own && std::is_same_v<typename Geometry::Real, float>;
    double slack = placement.least_slack;
    if (!in_leaf) {
      double point[Geometry::axes];
      read(tree, point);
      slack = Geometry::place(placement, point, position);
    }
    int const axes = Geometry::axes_of(placement);
    typename Geometry::Real size = 0;
    KITH_EACH
    for (int axis = 0; axis < Geometry::axes; ++axis) {
      if (in_leaf) {
        position[axis] =
            axis < axes ? tree.leaves[(number >> width_bits) * axes + axis].value[number % width]
                        : 0;
      }
      size += most(position[axis], -position[axis]);
    }
    if (in_leaf) { // The most that Placement::place() can have given.
      slack += (placement.rounding + (tree.holds_references ? 0 : roundoff)) * size;
    }
    float const nearer = slack < unclamped ? static_cast<float>(slack) * (1 + margin) : HUGE_VALF;
    return {size < unclamped ? nearer : HUGE_VALF, nearer};
  }
};

} // namespace kith::tree
