#include "tree/fine.hpp"
#include "tree/heap.hpp"
#include "tree/task.hpp"
#include "tree/walk.hpp"

namespace kith::tree {
namespace {

template <class Geometry>
KOKKOS_FORCEINLINE_FUNCTION void estimate_leaf(TreeView const& tree, std::int64_t leaf,
                                               float const* position, float (&estimates)[width]) {
  Geometry::for_each_axis(tree.placement, [&](int axis, auto const& add) {
    Strip const strip = tree.leaves[leaf * Geometry::axes_of(tree.placement) + axis];
    KITH_EACH_LANE
    for (int i = 0; i < width; ++i) {
      estimates[i] = add(estimates[i],
                         Geometry::gap(position[axis], strip.value[i], tree.placement.sides[axis]));
    }
  });
}

/// There are no fine leaves, so each point that there is gets a key.
template <class Geometry>
KOKKOS_FORCEINLINE_FUNCTION void estimate_leaf(TreeView const& tree, std::int64_t leaf,
                                               double const* /*position*/,
                                               float (&estimates)[width]) {
  KITH_EACH
  for (int i = 0; i < width; ++i) {
    estimates[i] = leaf * width + i < tree.references.rows ? 0 : HUGE_VALF;
  }
}

enum class Ending { complete, too_hasty, given_up };

/// Calls `take(neighbour)` for each eligible reference that comes before `worst`, which `take` may
/// lower.
///
/// A walk may start in a far clump, where the margin lets every node pass. So a `hasty` one leaves
/// out what is only just within the limit, and hopes to find nearer references.
template <class Geometry, class Take>
KOKKOS_FORCEINLINE_FUNCTION Ending stream(Task const& task, std::int64_t query, Neighbour& worst,
                                          bool hasty, Take const& take) {
  TreeView const& tree = task.tree;
  WalkStack stack;
  Walk<Geometry> walk(stack);
  double point[Geometry::axes];
  tree.placement.read(task.queries, query, point);
  double const slack = Geometry::place(tree.placement, point, walk.low);
  if (!is_finite(slack)) {
    return Ending::given_up;
  }
  KITH_EACH
  for (int axis = 0; axis < Geometry::axes; ++axis) {
    walk.high[axis] = walk.low[axis];
  }
  walk.start(tree, -1);
  Bits limit = tree.placement.limit_for(worst.key, slack);
  Bits left_out = infinite;
  auto const is_wanted = [&](int level, std::int32_t node, Bits estimate) {
    constexpr Bits margin = 256; // In the last place: twice what limit_for() adds to a square.
    if (hasty && worst.index != INT64_MAX && estimate + margin >= limit) {
      left_out = least(left_out, estimate);
      return false;
    }
    // Copies of one point have one key, so the first of them speaks for all.
    std::int32_t const row = tree.copies[tree.slot_of(level, node)];
    return row < 0 ||
           Neighbour{Geometry::key(tree, point, std::int64_t{node} << (width_bits * (level + 1))),
                     tree.index_offset + row} < worst;
  };
  auto const visit_leaf = [&](std::int64_t leaf) {
    float estimates[width] = {};
    estimate_leaf<Geometry>(tree, leaf, walk.low, estimates);
    unsigned passed = 0; // Their places in the leaf, as digits.
    int count = 0;
    KITH_EACH
    for (int i = 0; i < width; ++i) {
      bool const passes = same_bits<Bits>(estimates[i]) < limit;
      passed = passes ? passed * width + static_cast<unsigned>(i) : passed;
      count += passes ? 1 : 0;
    }
    double const before = worst.key;
    for (; count > 0; --count, passed /= width) {
      std::int64_t const place = leaf * width + passed % width;
      std::int64_t const row = tree.rows[place];
      if (Geometry::plain || task.eligibility.admits(query, row)) {
        Neighbour const neighbour{Geometry::key(tree, point, place), tree.index_offset + row};
        if (neighbour < worst) {
          take(neighbour);
        }
      }
    }
    if (worst.key < before) {
      limit = tree.placement.limit_for(worst.key, slack);
    }
  };
  std::int32_t leaf = 0;
  for (int steps = 0; leaf != walk.finished && steps < task.most_steps; ++steps) {
    leaf = walk.step(tree, limit, is_wanted);
    if (leaf >= 0) {
      visit_leaf(leaf);
    }
  }
  return leaf != walk.finished       ? Ending::given_up
         : hasty && left_out < limit ? Ending::too_hasty
                                     : Ending::complete;
}

template <class Geometry>
KITH_HOT_FUNCTION bool select(Task const& task, std::int64_t query, Neighbour* heap) {
  std::int64_t const k = task.output.length;
  Neighbour worst{task.threshold(query), INT64_MAX};
  int size = 0;
  auto const take = [&](Neighbour const& neighbour) {
    if (size == k) {
      sift_down(heap, k, 0, neighbour);
    } else {
      heap[size++] = neighbour;
      if (size < k) {
        return;
      }
      make_heap(heap, k);
    }
    worst = heap[0];
  };
  constexpr bool fine = std::is_same_v<typename Geometry::Real, double>;
  for (bool hasty = fine;; hasty = false) {
    Ending const ending = stream<Geometry>(task, query, worst, fine && hasty, take);
    if (ending == Ending::given_up) {
      return false;
    }
    if (!fine || ending == Ending::complete) {
      break;
    }
    worst.index = INT64_MAX;
    size = 0;
  }
  heap_sort(heap, size);
  return task.output.write(query, size, [&](int i) { return heap[i]; });
}

/// Counts, and goes again to store, unless the pool says where the list starts.
template <class Geometry>
KITH_HOT_FUNCTION bool collect(Task const& task, std::int64_t query) {
  Output const& output = task.output;
  std::int64_t const skipped = output.selves[query];
  Neighbour worst{task.threshold(query), INT64_MAX};
  bool counted = output.pool.used == nullptr;
  for (Neighbour* list = counted ? output.pool.items + output.pool.starts[query] : nullptr;;) {
    std::int64_t count = 0;
    Ending const ending =
        stream<Geometry>(task, query, worst, false, [&](Neighbour const& neighbour) {
          if (neighbour.index != skipped) {
            if (counted) {
              list[count] = neighbour;
            }
            ++count;
          }
        });
    if (ending == Ending::given_up) {
      return false;
    }
    if (counted) {
      heap_sort(list, count);
      return true;
    }
    counted = true;
    if ((list = output.reserve(query, count)) == nullptr) {
      return true;
    }
  }
}

template <class Geometry>
void launch_select(ExecutionSpace const& space, Task const& task, Neighbour* heaps) {
  int const spacing = spacing_for(task.count);
  Kokkos::parallel_for(
      "Kith::Tree::select_by_keys", uneven_range(space, task.count * spacing),
      KOKKOS_LAMBDA(std::int64_t thread) {
        std::int64_t const i = thread / spacing;
        if (thread % spacing == 0 &&
            !select<Geometry>(task, task.order[i], heaps + i * task.output.length)) {
          task.unanswered.add(task.order[i]);
        }
      });
}

template <class Geometry>
void launch_collect(ExecutionSpace const& space, Task const& task) {
  int const spacing = spacing_for(task.count);
  Kokkos::parallel_for(
      "Kith::Tree::collect_by_keys", uneven_range(space, task.count * spacing),
      KOKKOS_LAMBDA(std::int64_t thread) {
        if (thread % spacing == 0 && !collect<Geometry>(task, task.order[thread / spacing])) {
          task.unanswered.add(task.order[thread / spacing]);
        }
      });
}

} // namespace

void select_by_keys(ExecutionSpace const& space, Task const& task, Neighbour* heaps) {
  with_finest_geometry(task.tree, task.eligibility.restricts(), [&](auto geometry) {
    launch_select<decltype(geometry)>(space, task, heaps);
  });
}

void collect_by_keys(ExecutionSpace const& space, Task const& task) {
  with_finest_geometry(task.tree, task.eligibility.restricts(),
                       [&](auto geometry) { launch_collect<decltype(geometry)>(space, task); });
}

} // namespace kith::tree
