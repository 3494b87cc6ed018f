#pragma once

// Float64 boxes, for points that lie too close together for their float32 positions to differ.

#include "tree/geometry.hpp"

namespace kith::tree {

/// Gives a tree fine boxes, in `storage`, if more than a few of its leaves are lost in rounding.
void add_fine_boxes(ExecutionSpace const& space, TreeView& tree, Workspace& storage);

/// Walks by the fine boxes. Only a gap is rounded to float32, so next to no slack is left.
template <class Coarse>
struct Fine : Coarse {
  using Real = double;

  KOKKOS_FORCEINLINE_FUNCTION static FineStrip const* boxes(TreeView const& tree) {
    return tree.fine_boxes;
  }

  KOKKOS_FORCEINLINE_FUNCTION static double place(Placement const& placement,
                                                  double const (&point)[Coarse::axes],
                                                  double (&position)[Coarse::axes]) {
    float coarse[Coarse::axes];
    placement.place_finely<Coarse::plain>(point, position);
    return is_finite(Coarse::place(placement, point, coarse)) ? placement.least_slack : NAN;
  }

  KOKKOS_FORCEINLINE_FUNCTION static double side(Placement const& placement, int axis) {
    return Coarse::plain ? 0 : placement.box[axis] * placement.scale;
  }

  KOKKOS_FORCEINLINE_FUNCTION static float gap(double q_low, double q_high, double low, double high,
                                               double side) {
    double between = most(low - q_high, q_low - high);
    if (side > 0) {
      between = least(between, side - most(high - q_low, q_high - low));
    }
    // A node that is missing stays infinitely far away.
    return static_cast<float>(most(low > high ? low : least(between, +Placement::farthest), 0.0));
  }
};

/// As with_geometry(), but with the fine boxes if the tree has them.
template <class Function>
void with_finest_geometry(TreeView const& tree, Function const& function) {
  with_geometry(tree.placement, tree.groups != nullptr, [&](auto geometry) {
    using Coarse = std::conditional_t<std::is_same_v<decltype(geometry), Geometry<3, true>>,
                                      Geometry<3, true>, Geometry<most_axes, false>>;
    tree.fine_boxes != nullptr ? function(Fine<Coarse>()) : function(geometry);
  });
}

} // namespace kith::tree
