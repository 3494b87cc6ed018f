#include "tree/tree.hpp"

#include "base/narrow.hpp"
#include "tree/fine.hpp"
#include "tree/order.hpp"

namespace kith::tree {
namespace {

template <int Axes>
void fill_leaves(ExecutionSpace const& space, TreeView const& tree, float const* positions) {
  Kokkos::parallel_for(
      "Kith::Tree::fill_leaves", range(space, round_up(tree.size, width)),
      KOKKOS_LAMBDA(std::int64_t place) {
        std::int64_t const axes = tree.placement.axes;
        bool const missing = place >= tree.size;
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

/// The same with no table of positions.
void place_in_leaves(ExecutionSpace const& space, TreeView const& tree) {
  Kokkos::parallel_for(
      "Kith::Tree::place_in_leaves", range(space, round_up(tree.size, width)),
      KOKKOS_LAMBDA(std::int64_t place) {
        std::int64_t const axes = tree.placement.axes;
        double point[most_axes];
        float position[most_axes];
        tree.placement.read(tree.references, tree.rows[least(place, tree.size - 1)], point);
        tree.placement.place<false, true>(point, position);
        for (int axis = 0; axis < axes; ++axis) {
          tree.leaves[place / width * axes + axis].value[place % width] =
              place < tree.size ? position[axis] : HUGE_VALF;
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
      "Kith::Tree::fill_level", range(space, slots_above(below)), KOKKOS_LAMBDA(std::int64_t node) {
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

std::int64_t node_bytes(std::int64_t size, int axes) {
  return 4 * (round_up(size, width) * axes + count_slots(size) * (2 * axes + 1)) +
         3 * Workspace::alignment;
}

constexpr std::int64_t sample_bytes = 8 * most_samples * most_axes + 3 * Workspace::alignment;

} // namespace

std::int64_t count_slots(std::int64_t size) {
  return slots_above(size) + (size > width * width ? count_slots(divide_up(size, width)) : 0);
}

std::int64_t Tree::bytes(std::int64_t rows, int axes) {
  return 4 * round_up(rows, width) + node_bytes(rows, axes);
}

std::int64_t Tree::fine_bytes(std::int64_t rows, int axes) {
  return 2 * count_slots(rows) * axes * std::int64_t{sizeof(double)};
}

/// The nodes are made once the sort has given its memory back.
std::int64_t Tree::building_bytes(std::int64_t rows, int axes) {
  return 4 * rows * axes + sample_bytes +
         most<std::int64_t>(order_bytes(rows, axes) - node_bytes(rows, axes), 0);
}

Tree::Tree(ExecutionSpace const& space, References const& references, Options const& options) {
  std::int64_t const rows = references.points.rows;
  int const axes = axes_for(options.metric, references.points.columns);
  Workspace building("Kith::Tree::building");
  building.reset(space, 4 * rows * axes + sample_bytes);
  view_.references = references.points;
  view_.index_offset = references.index_offset;
  view_.size = rows;
  view_.placement =
      choose_placement(space, references, options, building.take<double>(most_samples * most_axes));
  auto* const positions = building.take<float>(rows * axes);
  auto const place = [&, status = building.take<PlacementStatus>(1)] {
    return place_all(space, view_.placement, references.points, positions, status);
  };
  PlacementStatus status = place();
  for (; status.out_of_range != 0; status = place()) {
    if (!view_.placement.widen_range()) {
      return;
    }
  }
  view_.holds_references = status.moved == 0 && axes == references.points.columns;

  rows_ = uninitialised<Vector<std::uint32_t>>(space, "Kith::Tree::rows", round_up(rows, width));
  {
    Workspace sorting("Kith::Tree::sorting");
    sorting.reset(space, order_bytes(rows, axes));
    if (order_by_curve(space, view_.placement, references.points, !view_.holds_references,
                       positions, rows_.data(), sorting)) {
      place();
    }
  }
  pack(space, positions);
  space.fence();
  building = Workspace({});
  add_fine_boxes(space, view_, fine_storage_);
  space.fence();
}

Tree::Tree(ExecutionSpace const& space, TreeView const& whole, Vector<std::uint32_t> rows,
           std::int64_t size)
    : rows_(std::move(rows)), view_(whole) {
  view_.size = size;
  view_.fine_boxes = nullptr;
  pack(space, nullptr);
  if (whole.fine_boxes != nullptr) {
    add_fine_boxes(space, view_, fine_storage_);
  }
}

void Tree::pack(ExecutionSpace const& space, float const* positions) {
  int const axes = view_.placement.axes;
  storage_.reset(space, node_bytes(view_.size, axes));
  view_.rows = rows_.data();
  view_.leaves = storage_.take<Strip>(divide_up(view_.size, width) * axes);
  view_.boxes = storage_.take<Strip>(2 * count_slots(view_.size) / width * axes);
  view_.copies = storage_.take<std::int32_t>(count_slots(view_.size));
  positions == nullptr ? place_in_leaves(space, view_)
  : axes <= 3          ? fill_leaves<3>(space, view_, positions)
                       : fill_leaves<most_axes>(space, view_, positions);
  view_.height = 0;
  std::int64_t below = view_.size;
  std::int64_t first = 0;
  do {
    view_.first_group[view_.height] = narrow<std::int32_t>(first);
    fill_level(space, view_, view_.height++, below);
    first += slots_above(below) / width;
    below = divide_up(below, width);
  } while (below > width);
}

} // namespace kith::tree
