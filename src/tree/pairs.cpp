// A packet of queries walks the tree once for all bins. A node that lies between two edges is
// counted whole. In a leaf, estimates are compared with only the edges that cross it, and a pair
// gets its key only if it is within the margin of one.

#include "tree/pairs.hpp"

#include "base/narrow.hpp"
#include "tree/descent.hpp"
#include "tree/order.hpp"

#include <algorithm>

namespace kith::tree {
namespace {

/// Where more edges cross a leaf, bisecting them for each pair is less work.
constexpr int most_crossing = 48;

struct Counting {
  TreeView tree;
  Points queries;
  std::uint32_t const* order; ///< Null if each of the tree's points takes those before it.
  Range places;
  int edges;
  double const* thresholds;
  Reach const* reaches;
  /// A row for each edge and one for what is beyond, with a column for each worker.
  std::int64_t* counts;
  std::int64_t workers;
  std::int64_t packets;
};

template <class Geometry>
class PairPacket {
public:
  KOKKOS_FORCEINLINE_FUNCTION PairPacket(Counting const& task, std::int64_t packet,
                                         std::int64_t worker)
      : task_(task), tree_(task.tree), first_(task.places.first + packet * packet_size),
        size_(static_cast<int>(least<std::int64_t>(task.places.count - packet * packet_size,
                                                   std::int64_t{packet_size}))),
        counts_(task.counts + worker * (on_gpu ? 1 : task.edges + 1)) {
    KITH_EACH
    for (int axis = 0; axis < Geometry::axes; ++axis) {
      low_[axis] = HUGE_VALF;
      high_[axis] = -HUGE_VALF;
    }
    for (int lane = 0; lane < packet_size; ++lane) {
      float position[Geometry::axes];
      Slack const own = origin(least(lane, size_ - 1)).place(tree_, position);
      slack_ = {most(slack_.further, own.further), most(slack_.nearer, own.nearer)};
      KITH_EACH
      for (int axis = 0; axis < Geometry::axes; ++axis) {
        positions_[axis][lane] = position[axis];
        low_[axis] = least(low_[axis], position[axis]);
        high_[axis] = most(high_[axis], position[axis]);
      }
      ends_[lane] = lane < size_ ? static_cast<std::int32_t>(end_of(lane)) : 0;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION unsigned open(int level, std::int32_t parent) const {
    Extents const extents = measure(level, parent);
    unsigned deeper = 0;
    for (unsigned left = extents.reached & children_before(level, parent, end_of(size_ - 1));
         left != 0;) {
      int const i = take_child(left);
      std::int32_t const node = parent * width + i;
      float const nearest = extents.nearest[i];
      int const bin =
          bisect([&](int edge) { return !(extents.farthest[i] < task_.reaches[edge].inner); });
      if (bin == 0 || nearest > task_.reaches[bin - 1].outer) {
        count(bin) += pairs_with(level, node);
      } else if (level == 0) {
        count_leaf(node, bin, nearest, extents.wraps[i] != 0);
      } else if (tree_.copies[tree_.slot_of(level, node)] >= 0) {
        count_by_key(level, node);
      } else {
        deeper |= 1U << i;
      }
    }
    return deeper;
  }

private:
  using Estimates = float[width][packet_size];

  /// Bounds on the distances between the packet and each child of a node.
  struct Extents {
    float nearest[width] = {};
    float farthest[width] = {};
    int wraps[width] = {}; ///< Whether the nearest image of some pair may lie across the box.
    unsigned reached = 0;
  };

  KOKKOS_FORCEINLINE_FUNCTION bool squares() const {
    return Geometry::plain || tree_.placement.norm == Norm::squares;
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t& count(int bin) const {
    return counts_[bin * (on_gpu ? task_.workers : 1)];
  }
  /// A query takes the places before this.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t end_of(int lane) const {
    return task_.order == nullptr ? first_ + lane : tree_.references.rows;
  }
  KOKKOS_FORCEINLINE_FUNCTION Origin<Geometry> origin(int lane) const {
    bool const own = task_.order == nullptr;
    return {own, task_.queries, own ? first_ + lane : task_.order[first_ + lane]};
  }

  /// As partition_point() over the edges, with no branch to mispredict.
  template <class Predicate>
  KOKKOS_FORCEINLINE_FUNCTION int bisect(Predicate const& holds) const {
    int first = 0;
    for (int size = task_.edges; size > 1; size -= size / 2) {
      first += holds(first + size / 2) ? size / 2 : 0;
    }
    return first + (holds(first) ? 1 : 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION Extents measure(int level, std::int32_t parent) const {
    Placement const& placement = tree_.placement;
    Strip const* const strips = tree_.boxes + std::int64_t{tree_.first_group[level] + parent} * 2 *
                                                  Geometry::axes_of(placement);
    Extents extents;
    Geometry::for_each_axis(placement, [&](int axis, auto const& add) {
      Strip const lows = strips[2 * axis];
      Strip const highs = strips[2 * axis + 1];
      float const side = placement.sides[axis];
      KITH_EACH_LANE
      for (int i = 0; i < width; ++i) {
        float const gap =
            Geometry::gap(low_[axis], high_[axis], lows.value[i], highs.value[i], side);
        float const span = most(highs.value[i] - low_[axis], high_[axis] - lows.value[i]);
        float const between = most(lows.value[i] - high_[axis], low_[axis] - highs.value[i]);
        extents.nearest[i] = add(extents.nearest[i], gap);
        extents.farthest[i] =
            add(extents.farthest[i], least(least(span, side / 2), side - between));
        extents.wraps[i] |= span > side / 2 ? 1 : 0;
      }
    });
    float const reach = task_.reaches[task_.edges - 1].outer;
    bool const roots = squares();
    KITH_EACH_LANE
    for (int i = 0; i < width; ++i) {
      float const nearest = roots ? ::sqrtf(extents.nearest[i]) : extents.nearest[i];
      float const farthest = roots ? ::sqrtf(extents.farthest[i]) : extents.farthest[i];
      extents.nearest[i] = most(nearest * (1 - margin) - slack_.nearer, 0.0F);
      extents.farthest[i] = farthest * (1 + margin) + slack_.further;
      extents.reached |= (extents.nearest[i] <= reach ? 1U : 0U) << i;
    }
    return extents;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t pairs_with(int level, std::int32_t node,
                                                      int lane) const {
    return most<std::int64_t>(
        least(end_of(lane), first_place(level, node + 1)) - first_place(level, node), 0);
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t pairs_with(int level, std::int32_t node) const {
    if (first_place(level, node + 1) <= end_of(0)) {
      return size_ * first_place(level, 1);
    }
    std::int64_t pairs = 0;
    for (int lane = 0; lane < size_; ++lane) {
      pairs += pairs_with(level, node, lane);
    }
    return pairs;
  }

  /// For a point, or a node of copies of one.
  KOKKOS_FORCEINLINE_FUNCTION void count_by_key(int level, std::int32_t node) const {
    for (int lane = 0; lane < size_; ++lane) {
      if (std::int64_t const pairs = pairs_with(level, node, lane); pairs > 0) {
        double const its_key = origin(lane).key(tree_, first_place(level, node));
        count(bisect([&](int edge) { return task_.thresholds[edge] < its_key; })) += pairs;
      }
    }
  }

  template <bool Wraps>
  KOKKOS_FORCEINLINE_FUNCTION void estimate(std::int32_t leaf, Estimates& estimates) const {
    Placement const& placement = tree_.placement;
    Strip const* const strips = tree_.leaves + std::int64_t{leaf} * Geometry::axes_of(placement);
    Geometry::for_each_axis(placement, [&](int axis, auto const& add) {
      Strip const& strip = strips[axis];
      KITH_EACH_LANE
      for (int lane = 0; lane < packet_size; ++lane) {
        float const position = positions_[axis][lane];
        KITH_EACH
        for (int i = 0; i < width; ++i) {
          estimates[i][lane] =
              add(axis == 0 ? 0 : estimates[i][lane],
                  Wraps ? Geometry::gap(position, strip.value[i], placement.sides[axis])
                        : position - strip.value[i]);
        }
      }
    });
  }

  /// All pairs with the leaf are within the edge `bin`, and none is nearer than `nearest`.
  KOKKOS_FORCEINLINE_FUNCTION void count_leaf(std::int32_t leaf, int bin, float nearest,
                                              bool wraps) const {
    if (bin > most_crossing && nearest <= task_.reaches[bin - 1 - most_crossing].outer) {
      for (int i = 0; i < width; ++i) {
        count_by_key(point_level, leaf * width + i);
      }
      return;
    }
    alignas(on_gpu ? 4 : 64) Estimates estimates;
    wraps ? estimate<true>(leaf, estimates) : estimate<false>(leaf, estimates);
    if (size_ < packet_size || first_place(0, leaf + 1) > end_of(0)) {
      KITH_EACH_LANE
      for (int lane = 0; lane < packet_size; ++lane) {
        KITH_EACH
        for (int i = 0; i < width; ++i) {
          estimates[i][lane] = leaf * width + i < ends_[lane] ? estimates[i][lane] : HUGE_VALF;
        }
      }
    }
    std::int64_t left = pairs_with(0, leaf);
    for (; bin > 0 && left > 0 && nearest <= task_.reaches[bin - 1].outer; --bin) {
      int const within = count_within(leaf, estimates, bin - 1);
      count(bin) += left - within;
      left = within;
    }
    count(bin) += left;
  }

  KOKKOS_FORCEINLINE_FUNCTION int count_within(std::int32_t leaf, Estimates const& estimates,
                                               int edge) const {
    Reach const limits = task_.reaches[edge].of_estimates(slack_, squares());
    float const inner = limits.inner;
    float const outer = limits.outer;
    constexpr int unit = 256; // The two counts share a word, and so one sum over the lanes.
    int both = 0;
    KITH_EACH_LANE
    for (int lane = 0; lane < packet_size; ++lane) {
      int sure = 0;
      int possible = 0;
      KITH_EACH
      for (auto const& of_point : estimates) {
        sure += of_point[lane] < inner ? 1 : 0;
        possible += of_point[lane] < outer ? 1 : 0;
      }
      both += (possible - sure) * unit + sure;
    }
    int within = both % unit;
    for (int lane = 0; both >= unit && lane < size_; ++lane) {
      unsigned doubtful = 0;
      KITH_EACH
      for (int i = 0; i < width; ++i) {
        doubtful |= (estimates[i][lane] >= inner && estimates[i][lane] < outer ? 1U : 0U) << i;
      }
      for (; doubtful != 0; both -= unit) {
        within +=
            origin(lane).key(tree_, leaf * width + take_child(doubtful)) <= task_.thresholds[edge]
                ? 1
                : 0;
      }
    }
    return within;
  }

  Counting const& task_;
  TreeView const& tree_;
  std::int64_t first_;
  int size_;
  std::int64_t* counts_;
  Slack slack_;
  float low_[Geometry::axes];
  float high_[Geometry::axes];
  float positions_[Geometry::axes][packet_size];
  std::int32_t ends_[packet_size];
};

/// A CPU's worker takes packets that follow one another, and a GPU's warp does.
template <class Geometry>
KITH_HOT_FUNCTION void count_packets(Counting const& task, std::int64_t worker) {
  std::int64_t const end = on_gpu ? task.packets : (worker + 1) * task.packets / task.workers;
  for (std::int64_t number = on_gpu ? worker : worker * task.packets / task.workers; number < end;
       number += on_gpu ? task.workers : 1) {
    PairPacket<Geometry> const packet(task, number, worker);
    descend(task.tree.height - 1, 0,
            [&](int level, std::int32_t parent) { return packet.open(level, parent); });
  }
}

template <class Geometry>
void launch(ExecutionSpace const& space, Counting const& task) {
  Kokkos::parallel_for(
      "Kith::Pairs::count", uneven_range(space, task.workers),
      KOKKOS_LAMBDA(std::int64_t worker) { count_packets<Geometry>(task, worker); });
}

/// The sums over the workers, for each edge in `parts` parts.
std::vector<std::int64_t> sum_counts(ExecutionSpace const& space, Counting const& task,
                                     std::int64_t parts) {
  std::int64_t const size = task.edges * parts;
  auto const sums = uninitialised<Vector<std::int64_t>>(space, "Kith::Pairs::sums", size);
  Kokkos::parallel_for(
      "Kith::Pairs::sum", range(space, size), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t sum = 0;
        for (std::int64_t worker = i % parts; worker < task.workers; worker += parts) {
          sum += task.counts[on_gpu ? i / parts * task.workers + worker
                                    : worker * (task.edges + 1) + i / parts];
        }
        sums[i] = sum;
      });
  return fetch(space, sums.data(), size);
}

std::vector<Reach> reaches_of(Placement const& placement, std::vector<double> const& thresholds) {
  std::vector<Reach> reaches(thresholds.size());
  std::transform(thresholds.begin(), thresholds.end(), reaches.begin(),
                 [&](double threshold) { return reach_of(placement, threshold); });
  return reaches;
}

} // namespace

PairCounter::PairCounter(ExecutionSpace const& space, TreeView const& tree,
                         std::vector<double> const& thresholds)
    : space_(space), tree_(tree), thresholds_(upload(space, "Kith::Pairs::thresholds", thresholds)),
      reaches_(upload(space, "Kith::Pairs::reaches", reaches_of(tree.placement, thresholds))),
      counts_(thresholds.size()) {}

void PairCounter::add(Points const& queries) {
  if (tree_.height == 0 || queries.rows == 0) {
    return;
  }
  int const axes = tree_.placement.axes;
  Workspace workspace("Kith::Pairs::order");
  workspace.reset(space_, 4 * (axes + 1) * queries.rows + order_bytes(queries.rows, axes) +
                              4 * Workspace::alignment);
  auto* const order = workspace.take<std::uint32_t>(queries.rows);
  auto* const positions = workspace.take<float>(queries.rows * axes);
  place_all(space_, tree_.placement, queries, positions, workspace.take<PlacementStatus>(1));
  order_by_curve(space_, tree_.placement, queries, false, positions, order, workspace);
  count(queries, order, {0, queries.rows});
}

void PairCounter::add_own(std::int64_t part, std::int64_t parts) {
  Range const all{0, tree_.references.rows};
  if (Range const places = all.part(part, round_up(divide_up(all.count, parts), packet_size));
      places.count > 0) {
    count(tree_.references, nullptr, places);
  }
}

void PairCounter::count(Points const& queries, std::uint32_t const* order, Range places) {
  constexpr std::int64_t most_counts = on_gpu ? 1 << 22 : 1 << 16;
  auto const edges = narrow<std::int64_t>(counts_.size());
  std::int64_t const packets = divide_up(places.count, packet_size);
  std::int64_t const threads = space_.concurrency();
  std::int64_t const workers =
      std::min(packets, std::clamp(most_counts / (edges + 1), on_gpu ? 256 : threads,
                                   on_gpu ? most_counts : 64 * threads));
  auto const counts =
      uninitialised<Vector<std::int64_t>>(space_, "Kith::Pairs::counts", workers * (edges + 1));
  Kokkos::deep_copy(space_, counts, 0);
  Counting const task{
      tree_,           queries,       order,   places, narrow<int>(edges), thresholds_.data(),
      reaches_.data(), counts.data(), workers, packets};
  with_geometry(tree_.placement, false,
                [&](auto geometry) { launch<decltype(geometry)>(space_, task); });
  std::int64_t const parts = on_gpu ? divide_up(workers, 256) : 1;
  std::vector<std::int64_t> const sums = sum_counts(space_, task, parts);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    counts_[i / narrow<std::size_t>(parts)] += (order == nullptr ? 2 : 1) * sums[i];
  }
}

} // namespace kith::tree
