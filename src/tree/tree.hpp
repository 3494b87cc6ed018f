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

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t slot_of(int level, std::int64_t node) const {
    return std::int64_t{first_group[level]} * width + node;
  }
};

class Tree {
public:
  /// For 1 to most_points references with checked values, and resolved options that have axes.
  Tree(ExecutionSpace const& space, References const& references, Options const& options);

  /// The memory that a tree keeps, and what more it takes while it is built. Fine boxes take a part
  /// of the second.
  static std::int64_t bytes(std::int64_t rows, int axes);
  static std::int64_t building_bytes(std::int64_t rows, int axes);

  /// False if a reference is out of range. Nothing is built then.
  bool is_usable() const { return view_.height > 0; }
  TreeView const& view() const { return view_; }

private:
  Workspace storage_{"Kith::Tree::nodes"};
  Workspace fine_storage_{"Kith::Tree::fine_boxes"};
  TreeView view_;
};

} // namespace kith::tree
