#include "tree/tree.hpp"

#include "base/narrow.hpp"
#include "tree/fine.hpp"
#include "tree/order.hpp"

namespace kith::tree {
namespace {

/// The groups of siblings on each level.
std::vector<std::int64_t> groups_by_level(std::int64_t rows) {
  std::vector<std::int64_t> groups{divide_up(rows, width * width)};
  while (groups.back() > 1) {
    groups.push_back(divide_up(groups.back(), width));
  }
  return groups;
}

std::int64_t count_groups(std::int64_t rows) {
  std::int64_t count = 0;
  for (std::int64_t const groups : groups_by_level(rows)) {
    count += groups;
  }
  return count;
}

template <int Axes>
void fill_leaves(ExecutionSpace const& space, TreeView const& tree, float const* positions) {
  Kokkos::parallel_for(
      "Kith::Tree::fill_leaves", range(space, round_up(tree.references.rows, width)),
      KOKKOS_LAMBDA(std::int64_t place) {
        std::int64_t const axes = tree.placement.axes;
        bool const missing = place >= tree.references.rows;
        float const* const from = positions + (missing ? 0 : tree.rows[place]) * axes;
        float position[Axes]; // Read first, so that no load waits for the store before it.
        KITH_EACH
        for (int axis = 0; axis < Axes; ++axis) {
          position[axis] = axis < axes && !missing ? from[axis] : HUGE_VALF;
        }
        KITH_EACH
        for (int axis = 0; axis < Axes; ++axis) {
          if (axis < axes) {
            tree.leaves[place / width * axes + axis].value[place % width] = position[axis];
          }
        }
      });
}

/// For a node whose box is a point, which distinct references may have been rounded to.
KOKKOS_INLINE_FUNCTION std::int32_t first_copy(TreeView const& tree, int level, std::int64_t node,
                                               int children) {
  std::int32_t first = INT32_MAX;
  for (std::int64_t child = node * width; child < node * width + children; ++child) {
    std::int32_t const row = level == 0 ? static_cast<std::int32_t>(tree.rows[child])
                                        : tree.copies[tree.slot_of(level - 1, child)];
    if (row < 0) {
      return -1;
    }
    for (int i = 0; first != INT32_MAX && !tree.holds_references && i < tree.placement.columns;
         ++i) {
      if (coordinate_of(tree.references, row, i) != coordinate_of(tree.references, first, i)) {
        return -1;
      }
    }
    first = least(first, row);
  }
  return first;
}

/// `below` is the number of points, or of nodes on the level below.
void fill_level(ExecutionSpace const& space, TreeView const& tree, int level, std::int64_t below) {
  Kokkos::parallel_for(
      "Kith::Tree::fill_level", range(space, round_up(divide_up(below, width), width)),
      KOKKOS_LAMBDA(std::int64_t node) {
        std::int64_t const axes = tree.placement.axes;
        std::int64_t const slot = tree.slot_of(level, node);
        auto const children = static_cast<int>(least<std::int64_t>(below - node * width, width));
        bool is_point = children > 0;
        for (std::int64_t axis = 0; axis < axes; ++axis) {
          float low = HUGE_VALF;
          float high = -HUGE_VALF;
          if (children > 0) {
            Strip const* const from =
                level == 0 ? tree.leaves + node * axes + axis
                           : tree.boxes + 2 * ((tree.first_group[level - 1] + node) * axes + axis);
            Strip const lows = from[0];
            Strip const highs = from[level == 0 ? 0 : 1];
            KITH_EACH
            for (int child = 0; child < width; ++child) {
              low = smaller(low, lows.value[child]);
              high = larger(high, child < children ? highs.value[child] : high);
            }
          }
          Strip* const to = tree.boxes + 2 * (slot / width * axes + axis);
          to[0].value[slot % width] = low;
          to[1].value[slot % width] = high;
          is_point = is_point && low == high;
        }
        tree.copies[slot] = is_point ? first_copy(tree, level, node, children) : -1;
      });
}

} // namespace

std::int64_t Tree::bytes(std::int64_t rows, int axes) {
  return 4 * (round_up(rows, width) * (axes + 1) + count_groups(rows) * width * (2 * axes + 1)) +
         4 * Workspace::alignment;
}

std::int64_t Tree::building_bytes(std::int64_t rows, int axes) {
  return 4 * rows * axes + order_bytes(rows, axes) + 8 * most_samples * most_axes +
         3 * Workspace::alignment;
}

Tree::Tree(ExecutionSpace const& space, References const& references, Options const& options) {
  std::int64_t const rows = references.points.rows;
  int const axes = axes_for(options.metric, references.points.columns);
  Workspace building("Kith::Tree::building");
  building.reset(space, building_bytes(rows, axes));
  view_.references = references.points;
  view_.index_offset = references.index_offset;
  view_.placement =
      choose_placement(space, references, options, building.take<double>(most_samples * most_axes));
  auto* const positions = building.take<float>(rows * axes);
  auto const place = [&, status = building.take<PlacementStatus>(1)] {
    return place_all(space, view_.placement, references.points, positions, status);
  };
  PlacementStatus const status = place();
  if (status.out_of_range != 0) {
    return;
  }
  view_.holds_references = status.moved == 0 && axes == references.points.columns;

  storage_.reset(space, bytes(rows, axes));
  view_.rows = storage_.take<std::uint32_t>(round_up(rows, width));
  view_.leaves = storage_.take<Strip>(divide_up(rows, width) * axes);
  view_.boxes = storage_.take<Strip>(2 * count_groups(rows) * axes);
  view_.copies = storage_.take<std::int32_t>(count_groups(rows) * width);
  if (order_by_curve(space, view_.placement, references.points, !view_.holds_references, positions,
                     view_.rows, building)) {
    place();
  }
  axes <= 3 ? fill_leaves<3>(space, view_, positions)
            : fill_leaves<most_axes>(space, view_, positions);
  std::int64_t below = rows;
  std::int64_t first = 0;
  for (std::int64_t const groups : groups_by_level(rows)) {
    view_.first_group[view_.height] = narrow<std::int32_t>(first);
    fill_level(space, view_, view_.height++, below);
    first += groups;
    below = divide_up(below, width);
  }
  space.fence();
  building = Workspace({});
  add_fine_boxes(space, view_, fine_storage_);
  space.fence();
}

} // namespace kith::tree
