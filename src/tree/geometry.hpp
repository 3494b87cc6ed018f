#pragma once

#include "tree/tree.hpp"

namespace kith::tree {

/// What a metric's key() takes, for points of few columns. It leaves out the zeros that fill a
/// pack, which change no sum.
template <int Axes, bool Plain, bool Periodic>
struct ShortPair {
  struct Query {
    double value[Axes];
  };
  Query query[1];
  double reference[Axes];
  double box[Axes];
  Parameters parameters;

  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_difference(Function const& function) const {
    KITH_EACH
    for (int i = 0; i < Axes; ++i) {
      if (Plain || i < parameters.dimension) {
        double const difference = query->value[i] - reference[i];
        function(i, Periodic ? wrap(difference, box[i]) : difference);
      }
    }
  }
};

/// Estimates and keys. A plain geometry is Euclidean, has exactly `Axes` axes and serves
/// no groups. The other kind has at most that many, and asks the placement for the rest.
template <int Axes, bool Plain, bool Periodic = !Plain>
struct Geometry {
  static constexpr int axes = Axes;
  static constexpr bool plain = Plain;
  using Real = float;

  KOKKOS_FORCEINLINE_FUNCTION static Strip const* boxes(TreeView const& tree) { return tree.boxes; }
  KOKKOS_FORCEINLINE_FUNCTION static float side(Placement const& placement, int axis) {
    return placement.sides[axis];
  }

  KOKKOS_FORCEINLINE_FUNCTION static int axes_of(Placement const& placement) {
    return Plain ? Axes : placement.axes;
  }

  KOKKOS_FORCEINLINE_FUNCTION static double
  place(Placement const& placement, double const (&point)[Axes], float (&position)[Axes]) {
    return placement.place<Plain, Periodic>(point, position);
  }

  /// Calls `function(axis, add)` for each axis, where `add(estimate, gap)` is the new estimate.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_axis(Placement const& placement,
                                                        Function const& function) {
    auto const with = [&](auto const& add) {
      KITH_EACH
      for (int axis = 0; axis < Axes; ++axis) {
        if (axis < axes_of(placement)) {
          function(axis, add);
        }
      }
    };
    if (Plain || placement.norm == Norm::squares) {
      with([](float sum, float gap) { return on_gpu ? ::fmaf(gap, gap, sum) : gap * gap + sum; });
    } else if (placement.norm == Norm::sum) {
      with([](float sum, float gap) { return sum + ::fabsf(gap); });
    } else {
      with([](float widest, float gap) { return larger(widest, ::fabsf(gap)); });
    }
  }

  /// Between two positions, with either sign.
  KOKKOS_FORCEINLINE_FUNCTION static float gap(float q, float r, float side) {
    return Periodic ? smaller(::fabsf(q - r), side - ::fabsf(q - r)) : q - r;
  }

  /// Between two intervals.
  KOKKOS_FORCEINLINE_FUNCTION static float gap(float q_low, float q_high, float low, float high,
                                               float side) {
    // As integers, which keep the order of all but the negative, this is fewer instructions.
    Bits between = most(same_bits<Bits>(low - q_high), same_bits<Bits>(q_low - high));
    if constexpr (Periodic) {
      between = least(between, same_bits<Bits>(side - larger(high - q_low, q_high - low)));
    }
    return same_bits<float>(most(between, 0));
  }

  /// The stored coordinates of the reference at a place in the order.
  KOKKOS_FORCEINLINE_FUNCTION static void read(TreeView const& tree, std::int64_t place,
                                               double (&point)[Axes]) {
    if (!tree.holds_references) {
      tree.placement.read(tree.references, tree.rows[place], point);
      return;
    }
    Strip const* const leaf = tree.leaves + (place >> width_bits) * axes_of(tree.placement);
    KITH_EACH
    for (int axis = 0; axis < Axes; ++axis) {
      point[axis] = axis < axes_of(tree.placement) ? leaf[axis].value[place & (width - 1)] : 0.0;
    }
  }

  /// The same bits as key_of() gives.
  KOKKOS_FORCEINLINE_FUNCTION static double key(TreeView const& tree, double const (&query)[Axes],
                                                std::int64_t place) {
    Placement const& placement = tree.placement;
    ShortPair<Axes, Plain, Periodic> pair;
    read(tree, place, pair.reference);
    KITH_EACH
    for (int axis = 0; axis < Axes; ++axis) {
      pair.query->value[axis] = query[axis];
      pair.box[axis] = placement.box[axis];
    }
    pair.parameters = {placement.columns, placement.p};
    if constexpr (Plain) {
      return metrics::SquaredEuclidean::key(pair);
    } else {
      switch (placement.metric) {
      case Metric::manhattan:
        return metrics::Manhattan<Variant::plain>::key(pair);
      case Metric::chebyshev:
        return metrics::Chebyshev<Variant::plain>::key(pair);
      case Metric::minkowski:
        return metrics::Minkowski<Variant::plain>::key(pair);
      case Metric::haversine:
        return metrics::Haversine::key(pair);
      default:
        return metrics::SquaredEuclidean::key(pair);
      }
    }
  }
};

/// Calls `function` with the fastest geometry that serves.
template <class Function>
void with_geometry(Placement const& placement, bool by_groups, Function const& function) {
  bool const plain = !by_groups && (placement.metric == Metric::euclidean ||
                                    placement.metric == Metric::sqeuclidean);
  if (plain && placement.axes == 3) {
    placement.periodic ? function(Geometry<3, true, true>()) : function(Geometry<3, true>());
  } else if (plain && placement.axes == 2 && !placement.periodic) {
    function(Geometry<2, true>());
  } else {
    function(Geometry<most_axes, false>());
  }
}

} // namespace kith::tree
