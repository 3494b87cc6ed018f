#pragma once

#include "tree/geometry.hpp"
#include "tree/network.hpp"
#include "tree/stack.hpp"

namespace kith::tree {

/// Goes through the leaves near a box of queries: depth first, and the nearest child first.
template <class Geometry>
class Walk {
public:
  static constexpr std::int32_t no_leaf = -1;
  static constexpr std::int32_t finished = -2;

  typename Geometry::Real low[Geometry::axes] = {};
  typename Geometry::Real high[Geometry::axes] = {};
  GroupRange groups{}; ///< Of the queries, if the tree has groups.

  KOKKOS_FORCEINLINE_FUNCTION explicit Walk(WalkStack& stack) : stack_(stack) {}

  /// Once the box is set, goes down to the leaf `own_leaf`, or if that is negative to one nearby.
  KOKKOS_FORCEINLINE_FUNCTION void start(TreeView const& tree, std::int32_t own_leaf) {
    for (level_ = tree.height - 1;; --level_) {
      Children children = estimate_children(tree);
      if (own_leaf < 0) {
        order_by_centres(tree, children);
      }
      int const on_the_way = own_leaf < 0 ? -1 : (own_leaf >> (width_bits * level_)) & (width - 1);
      KITH_EACH_LANE
      for (int i = 0; i < width; ++i) {
        children.tagged[i] |= i == on_the_way ? -width : 0;
      }
      std::int32_t const nearest = child(push(children));
      if (level_ == 0) {
        return;
      }
      ++taken_;
      parent_ = nearest;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void start_at_root(TreeView const& tree) {
    level_ = tree.height - 1;
    Children children = estimate_children(tree);
    push(children);
  }

  /// Opens at most one node, so that the threads of a GPU stay in step, and may give a leaf.
  /// Nodes are left out if their estimate reaches `limit`, and may be unless `is_wanted(level,
  /// node, estimate)`.
  template <class Predicate>
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t step(TreeView const& tree, Bits limit,
                                                Predicate const& is_wanted) {
    std::int32_t node = finished;
    while (node < 0 && level_ < tree.height) {
      Bits const next = stack_.get(level_, static_cast<int>(taken_ % width));
      if ((taken_ & width) == 0 && (next & -width) < limit) {
        ++taken_;
        node = is_wanted(level_, child(next), next & -width) ? child(next) : finished;
      } else {
        ++level_;
        parent_ >>= width_bits;
        taken_ >>= count_bits;
      }
    }
    if (node >= 0 && level_ > 0) {
      --level_;
      parent_ = node;
      Children children = estimate_children(tree);
      Bits const nearest = push(children);
      bool const has_leaf = on_gpu && level_ == 0 && (nearest & -width) < limit;
      taken_ += has_leaf ? 1U : 0U;
      node = has_leaf ? child(nearest) : no_leaf;
    }
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(node)); // Or else the compiler makes a loop of the steps with no leaf.
#endif
    return node;
  }

private:
  using Strips = StripOf<typename Geometry::Real>;
  static constexpr int count_bits = width_bits + 1;

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t child(Bits tagged) const {
    return parent_ * width + (tagged & (width - 1));
  }

  KOKKOS_FORCEINLINE_FUNCTION Strips const* boxes(TreeView const& tree) const {
    return Geometry::boxes(tree) +
           std::int64_t{tree.first_group[level_] + parent_} * 2 * Geometry::axes_of(tree.placement);
  }

  KOKKOS_FORCEINLINE_FUNCTION Children estimate_children(TreeView const& tree) const {
    Strips const* const strips = boxes(tree);
    float estimates[width] = {};
    Geometry::for_each_axis(tree.placement, [&](int axis, auto const& add) {
      Strips const lows = strips[2 * axis];
      Strips const highs = strips[2 * axis + 1];
      KITH_EACH_LANE
      for (int i = 0; i < width; ++i) {
        estimates[i] =
            add(estimates[i], Geometry::gap(low[axis], high[axis], lows.value[i], highs.value[i],
                                            Geometry::side(tree.placement, axis)));
      }
    });
    Children children;
    KITH_EACH_LANE
    for (int i = 0; i < width; ++i) {
      children.tagged[i] = (same_bits<Bits>(estimates[i]) & -width) | i;
    }
    if (!Geometry::plain && tree.groups != nullptr) {
      GroupRange const* const theirs = tree.groups + tree.slot_of(level_, parent_ * width);
      KITH_EACH
      for (int i = 0; i < width; ++i) {
        children.tagged[i] =
            tree.admits_some(groups, theirs[i]) ? children.tagged[i] : infinite | i;
      }
    }
    return children;
  }

  /// Boxes overlap, and of those that hold a query the one with the nearest centre most often has
  /// its neighbours. Their estimates of zero become subnormal, which is below any useful limit.
  KOKKOS_FORCEINLINE_FUNCTION void order_by_centres(TreeView const& tree,
                                                    Children& children) const {
    Strips const* const strips = boxes(tree);
    float squares[width] = {};
    KITH_EACH
    for (int axis = 0; axis < Geometry::axes; ++axis) {
      if (axis < Geometry::axes_of(tree.placement)) {
        KITH_EACH_LANE
        for (int i = 0; i < width; ++i) {
          auto const offset = static_cast<float>((strips[2 * axis].value[i] - low[axis]) +
                                                 (strips[2 * axis + 1].value[i] - high[axis]));
          squares[i] += offset * offset;
        }
      }
    }
    KITH_EACH_LANE
    for (int i = 0; i < width; ++i) {
      Bits const subnormal = (same_bits<Bits>(squares[i]) >> 8) & -width;
      children.tagged[i] |= children.tagged[i] < width ? subnormal : 0;
    }
  }

  /// Returns the nearest.
  KOKKOS_FORCEINLINE_FUNCTION Bits push(Children& children) {
    sort_values<width>(children.tagged);
    stack_.put(level_, children);
    taken_ <<= count_bits;
    return children.tagged[0];
  }

  WalkStack& stack_;
  int level_ = 0;           ///< Of the children that are being taken.
  std::int32_t parent_ = 0; ///< Theirs.
  std::uint64_t taken_ = 0; ///< How many have been, and in the higher digits, on higher levels.
};

} // namespace kith::tree
