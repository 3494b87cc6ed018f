#pragma once

#include "base/workspace.hpp"
#include "tree/placement.hpp"

namespace kith::tree {

/// One coordinate of the points of a leaf, or of a corner of the boxes of a node's children.
template <class Real>
struct alignas(16) StripOf {
  Real value[width];
};
using Strip = StripOf<float>;
using FineStrip = StripOf<double>;

inline constexpr std::int64_t most_points = INT32_MAX - 1024;
inline constexpr int most_height = 10;

/// The least and the greatest group of some references, or of some queries.
struct GroupRange {
  std::int64_t low;
  std::int64_t high;

  KOKKOS_FORCEINLINE_FUNCTION void include(GroupRange const& other) {
    low = least(low, other.low);
    high = most(high, other.high);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool may_match(GroupRange const& other) const {
    return low <= other.high && other.low <= high;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool may_differ(GroupRange const& other) const {
    return low != other.high || high != other.low;
  }
};

/// The nodes above this many points or nodes, with those that are missing from the last siblings.
inline std::int64_t slots_above(std::int64_t below) {
  return round_up(most<std::int64_t>(divide_up(below, width), 1), width);
}

/// The same for all levels of a tree of this many points.
std::int64_t count_slots(std::int64_t size);

/// The references in the order of the curve, and boxes round them, as kernels see them. Leaves are
/// level 0, and node i of a level has the nodes from width × i on of the level below. What is
/// missing from the last of a level is infinitely far away.
struct TreeView {
  Placement placement;
  Points references;
  std::int64_t index_offset = 0;
  bool holds_references = false;   ///< Whether positions equal the stored coordinates.
  int height = 0;                  ///< The level of the root, which has no box.
  std::uint32_t* rows = nullptr;   ///< For each place in the order.
  Strip* leaves = nullptr;         ///< For each leaf and axis.
  Strip* boxes = nullptr;          ///< For each group of siblings and axis: the lows, the highs.
  FineStrip* fine_boxes = nullptr; ///< The same round fine positions; null if not needed.
  /// For each node whose points are all copies of one, their first row; else -1.
  std::int32_t* copies = nullptr;
  std::int32_t first_group[most_height] = {}; ///< Of each level.
  std::int64_t size = 0;        ///< The places in the order: all references, or the allowed ones.
  GroupRange* groups = nullptr; ///< For each node; null unless a search goes by groups.
  bool own_groups = false;      ///< Whether queries then see their own group, or the others.

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t slot_of(int level, std::int64_t node) const {
    return std::int64_t{first_group[level]} * width + node;
  }
  /// Whether a query of these groups may have a reference of those.
  KOKKOS_FORCEINLINE_FUNCTION bool admits_some(GroupRange const& queries,
                                               GroupRange const& those) const {
    return own_groups ? those.may_match(queries) : those.may_differ(queries);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool admits_all(GroupRange const& queries,
                                              GroupRange const& those) const {
    return own_groups ? !those.may_differ(queries) : !those.may_match(queries);
  }
};

class Tree {
public:
  /// For 1 to most_points references with checked values, and resolved options that have axes.
  Tree(ExecutionSpace const& space, References const& references, Options const& options);
  /// A tree of the first `size` of `rows`, in that order, placed as in `whole`. It may be empty.
  Tree(ExecutionSpace const& space, TreeView const& whole, Vector<std::uint32_t> rows,
       std::int64_t size);

  /// The memory that a tree keeps, and what more it takes while it is built, and for fine boxes.
  static std::int64_t bytes(std::int64_t rows, int axes);
  static std::int64_t building_bytes(std::int64_t rows, int axes);
  static std::int64_t fine_bytes(std::int64_t rows, int axes);

  /// False if a reference is out of range. Nothing is built then.
  bool is_usable() const { return view_.height > 0; }
  TreeView const& view() const { return view_; }

private:
  /// Makes the nodes. Without `positions`, it places the references again.
  void pack(ExecutionSpace const& space, float const* positions);

  Vector<std::uint32_t> rows_;
  Workspace storage_{"Kith::Tree::nodes"};
  Workspace fine_storage_{"Kith::Tree::fine_boxes"};
  TreeView view_;
};

} // namespace kith::tree
