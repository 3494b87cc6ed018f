#include "tree/fine.hpp"

namespace kith::tree {
namespace {

/// A walk through this many costs no more than a few ordinary ones.
constexpr std::int64_t most_blurred_leaves = 64;

/// The leaves, other than copies of one point, that are no wider than the slack of a query there.
std::int64_t count_blurred_leaves(ExecutionSpace const& space, TreeView const& tree) {
  std::int64_t count = 0;
  Kokkos::parallel_reduce(
      "Kith::Tree::count_blurred", range(space, divide_up(tree.size, width)),
      KOKKOS_LAMBDA(std::int64_t leaf, std::int64_t & sum) {
        Placement const& placement = tree.placement;
        float widest = 0;
        float size = 0;
        for (std::int64_t axis = 0; axis < placement.axes; ++axis) {
          Strip const* const box = tree.boxes + 2 * (leaf / width * placement.axes + axis);
          widest = most(widest, box[1].value[leaf % width] - box[0].value[leaf % width]);
          size += ::fabsf(box[0].value[leaf % width]);
        }
        sum += widest <= placement.rounding * size && tree.copies[leaf] < 0 ? 1 : 0;
      },
      count);
  return count;
}

/// `below` is the number of points, or of nodes on the level below.
void fill_level(ExecutionSpace const& space, TreeView const& tree, int level, std::int64_t below) {
  Kokkos::parallel_for(
      "Kith::Tree::fill_fine_level", range(space, slots_above(below)),
      KOKKOS_LAMBDA(std::int64_t node) {
        std::int64_t const axes = tree.placement.axes;
        FineStrip* const to = tree.fine_boxes + 2 * (tree.slot_of(level, node) / width * axes);
        for (std::int64_t i = 0; i < 2 * axes; ++i) {
          to[i].value[node % width] = i % 2 == 0 ? HUGE_VAL : -HUGE_VAL;
        }
        auto const take = [&](std::int64_t axis, double low, double high) {
          double& lowest = to[2 * axis].value[node % width];
          double& highest = to[2 * axis + 1].value[node % width];
          lowest = least(lowest, low);
          highest = most(highest, high);
        };
        for (auto child = node * width; child < least(below, (node + 1) * width); ++child) {
          if (level == 0) {
            double position[most_axes];
            tree.placement.read_finely(tree.references, tree.rows[child], position);
            for (std::int64_t axis = 0; axis < axes; ++axis) {
              take(axis, position[axis], position[axis]);
            }
            continue;
          }
          FineStrip const* const from =
              tree.fine_boxes + 2 * (tree.first_group[level - 1] + node) * axes;
          for (std::int64_t axis = 0; axis < axes; ++axis) {
            take(axis, from[2 * axis].value[child % width],
                 from[2 * axis + 1].value[child % width]);
          }
        }
      });
}

} // namespace

void add_fine_boxes(ExecutionSpace const& space, TreeView& tree, Workspace& storage) {
  if (tree.placement.rounding == 0 || count_blurred_leaves(space, tree) <= most_blurred_leaves) {
    return;
  }
  std::int64_t const groups = tree.first_group[tree.height - 1] + 1;
  std::int64_t const strips = 2 * groups * tree.placement.axes;
  storage.reset(space, strips * std::int64_t{sizeof(FineStrip)});
  tree.fine_boxes = storage.take<FineStrip>(strips);
  std::int64_t below = tree.size;
  for (int level = 0; level < tree.height; ++level, below = divide_up(below, width)) {
    fill_level(space, tree, level, below);
  }
}

} // namespace kith::tree
