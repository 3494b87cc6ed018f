// Points that follow one another on the curve are joined first, with one key each. In a dense core
// or a stack of copies that already puts whole nodes into one set, and a walk passes over a node as
// soon as it has joined any point of it.

#include "tree/components.hpp"

#include "tree/descent.hpp"
#include "tree/fine.hpp"

namespace kith::tree {
namespace {

using Places = Vector<std::int32_t>;

// In the place of a node's member.
constexpr std::int32_t no_core = -1;
constexpr std::int32_t several_sets = -2;

/// Points first join what shares a node of this level, so that more nodes are in one set when the
/// longer walks start.
constexpr int near_level = 2;

struct Linking {
  TreeView tree;
  double threshold;
  UnionFind<std::int32_t> sets;
  std::int32_t* members;
};

/// The ball round one point.
template <class Geometry>
class Ball {
public:
  double point[Geometry::axes];

  /// Once `point` is read. One that is out of range gets an infinite limit, and meets every node.
  KOKKOS_FORCEINLINE_FUNCTION void place(Linking const& linking) {
    Placement const& placement = linking.tree.placement;
    limit_ = placement.limit_for(linking.threshold, Geometry::place(placement, point, position_));
  }

  /// A bit for each child of `parent`, before the place `end`, that the ball may reach.
  KOKKOS_FORCEINLINE_FUNCTION unsigned reached(Linking const& linking, int level,
                                               std::int32_t parent, std::int64_t end) const {
    TreeView const& tree = linking.tree;
    std::int64_t const axes = Geometry::axes_of(tree.placement);
    float estimates[width] = {};
    if (level != point_level) {
      // One key speaks for all copies, which no estimate can rule out if they are just too far.
      if (level + 1 < tree.height && tree.copies[tree.slot_of(level + 1, parent)] >= 0 &&
          Geometry::key(tree, point, first_place(level + 1, parent)) > linking.threshold) {
        return 0;
      }
      auto const* const strips =
          Geometry::boxes(tree) + std::int64_t{tree.first_group[level] + parent} * 2 * axes;
      Geometry::for_each_axis(tree.placement, [&](int axis, auto const& add) {
        auto const lows = strips[2 * axis];
        auto const highs = strips[2 * axis + 1];
        KITH_EACH_LANE
        for (int i = 0; i < width; ++i) {
          estimates[i] = add(estimates[i],
                             Geometry::gap(position_[axis], position_[axis], lows.value[i],
                                           highs.value[i], Geometry::side(tree.placement, axis)));
        }
      });
    } else if constexpr (std::is_same_v<typename Geometry::Real, float>) { // No leaves are fine.
      estimate_leaf(tree, tree.leaves + parent * axes, estimates);
    }
    unsigned bits = 0;
    KITH_EACH_LANE
    for (int i = 0; i < width; ++i) {
      bits |= (same_bits<Bits>(estimates[i]) < limit_ ? 1U : 0U) << i;
    }
    return bits & children_before(level, parent, end);
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION void estimate_leaf(TreeView const& tree, Strip const* strips,
                                                 float (&estimates)[width]) const {
    Geometry::for_each_axis(tree.placement, [&](int axis, auto const& add) {
      Strip const strip = strips[axis];
      KITH_EACH_LANE
      for (int i = 0; i < width; ++i) {
        estimates[i] = add(estimates[i], Geometry::gap(position_[axis], strip.value[i],
                                                       tree.placement.sides[axis]));
      }
    });
  }

  typename Geometry::Real position_[Geometry::axes];
  Bits limit_;
};

/// Which points join what they reach.
struct Joiners {
  /// Either the tree's own, each with the places before its run that share a node of the levels
  /// from `low` up to `high` with it and none below;
  std::int32_t const* runs = nullptr;
  int low = 0;
  int high = 0;
  /// or the core points among some queries.
  Points queries{};
  std::int64_t const* labels = nullptr;
  std::int64_t* met = nullptr;
};

template <class Geometry>
KITH_HOT_FUNCTION void join_ball(Linking const& linking, Joiners const& joiners, std::int64_t i) {
  TreeView const& tree = linking.tree;
  UnionFind<std::int32_t> const sets = linking.sets;
  bool const own = joiners.runs != nullptr;
  std::int32_t root = own ? joiners.runs[i] : -1;
  if (own ? root <= 0 : joiners.labels[i] < 0) {
    return;
  }
  Ball<Geometry> ball;
  own ? Geometry::read(tree, i, ball.point) : tree.placement.read(joiners.queries, i, ball.point);
  ball.place(linking);
  std::int64_t end = own ? root : tree.references.rows;
  root = own ? sets.find(root) : -1;
  auto const open = [&](int level, std::int32_t parent) {
    std::int32_t const member = linking.members != nullptr && level + 1 < tree.height
                                    ? linking.members[tree.slot_of(level + 1, parent)]
                                    : several_sets;
    if (member == no_core || (member >= 0 && root >= 0 && sets.find(member) == sets.find(root))) {
      return 0U;
    }
    unsigned children = ball.reached(linking, level, parent, end);
    while (level == point_level && children != 0) {
      std::int32_t const place = parent * width + take_child(children);
      if (sets.has(place) && sets.find(place) != root &&
          Geometry::key(tree, ball.point, place) <= linking.threshold) {
        root = sets.join(root < 0 ? place : root, place);
      }
    }
    return children;
  };
  for (int top = joiners.low - 1; top < joiners.high; ++top) {
    std::int64_t const node = own ? i >> (width_bits * (top + 1)) : width;
    end = own ? least(end, first_place(top, node)) : end;
    auto const parent = static_cast<std::int32_t>(own ? node >> width_bits : 0);
    if (end > first_place(top + 1, parent)) {
      descend(top, parent, open);
    }
  }
  if (!own && root >= 0) {
    joiners.met[i] = tree.rows[root];
  }
}

template <class Geometry>
void launch_join(ExecutionSpace const& space, Linking const& linking, Joiners const& joiners,
                 std::int64_t count) {
  Kokkos::parallel_for(
      "Kith::Components::join", uneven_range(space, count),
      KOKKOS_LAMBDA(std::int64_t i) { join_ball<Geometry>(linking, joiners, i); });
}

void join_balls(ExecutionSpace const& space, Linking const& linking, Joiners const& joiners,
                std::int64_t count) {
  with_finest_geometry(linking.tree, false, [&](auto geometry) {
    launch_join<decltype(geometry)>(space, linking, joiners, count);
  });
}

/// Either counts, or the nearest core point of the queries with a negative label.
struct Survey {
  Points queries;
  bool own = false; ///< Then they are taken in the tree's order.
  std::int64_t enough = INT64_MAX;
  std::int64_t* counts = nullptr;
  std::int64_t const* labels = nullptr;
  Neighbour* nearest = nullptr;
};

template <class Geometry>
KITH_HOT_FUNCTION void survey_ball(Linking const& linking, Survey const& survey, std::int64_t i) {
  TreeView const& tree = linking.tree;
  std::int64_t const query = survey.own ? tree.rows[i] : i;
  bool const counts = survey.counts != nullptr;
  std::int64_t count = 0;
  Neighbour nearest = Neighbour::padding();
  if (tree.height > 0 && (counts || survey.labels[query] < 0)) {
    Ball<Geometry> ball;
    survey.own ? Geometry::read(tree, i, ball.point)
               : tree.placement.read(survey.queries, query, ball.point);
    ball.place(linking);
    auto const take = [&](std::int64_t place) {
      Neighbour const found{Geometry::key(tree, ball.point, place), tree.rows[place]};
      if (found.key <= linking.threshold) {
        ++count;
        nearest = found < nearest ? found : nearest;
      }
    };
    // In a dense place the next few on the curve are enough.
    if (counts && survey.own && survey.enough <= tree.references.rows) {
      std::int64_t const first = least(i, tree.references.rows - survey.enough);
      for (std::int64_t next = 0; count == next && next < survey.enough; ++next) {
        take(first + survey.enough - 1 - next);
      }
      count = count < survey.enough ? 0 : count;
    }
    descend(tree.height - 1, 0, [&](int level, std::int32_t parent) {
      unsigned children =
          count < survey.enough ? ball.reached(linking, level, parent, tree.references.rows) : 0;
      while (level == point_level && children != 0) {
        std::int32_t const place = parent * width + take_child(children);
        if (counts || linking.sets.has(place)) {
          take(place);
        }
      }
      return children;
    });
  }
  if (counts) {
    survey.counts[query] = count;
  } else {
    survey.nearest[query] = nearest;
  }
}

template <class Geometry>
void launch_survey(ExecutionSpace const& space, Linking const& linking, Survey const& survey) {
  Kokkos::parallel_for(
      "Kith::Components::survey", uneven_range(space, survey.queries.rows),
      KOKKOS_LAMBDA(std::int64_t i) { survey_ball<Geometry>(linking, survey, i); });
}

void survey_balls(ExecutionSpace const& space, Linking const& linking, Survey survey) {
  survey.own = survey.queries.data == linking.tree.references.data;
  with_finest_geometry(linking.tree, false, [&](auto geometry) {
    launch_survey<decltype(geometry)>(space, linking, survey);
  });
}

template <class Geometry>
KITH_HOT_FUNCTION bool follows(Linking const& linking, std::int64_t place) {
  double point[Geometry::axes];
  Geometry::read(linking.tree, place, point);
  return Geometry::key(linking.tree, point, place - 1) <= linking.threshold;
}

/// Gives each place 1 if it starts a run of linked core points, 0 if it goes on with one, else -1.
template <class Geometry>
void mark_runs(ExecutionSpace const& space, Linking const& linking, std::int64_t const* counts,
               std::int64_t enough, Places const& marks) {
  Kokkos::parallel_for(
      "Kith::Components::mark_runs", range(space, linking.tree.references.rows),
      KOKKOS_LAMBDA(std::int64_t place) {
        auto const is_core = [&](std::int64_t at) {
          return counts == nullptr || counts[linking.tree.rows[at]] >= enough;
        };
        marks[place] = !is_core(place)                                                        ? -1
                       : place > 0 && is_core(place - 1) && follows<Geometry>(linking, place) ? 0
                                                                                              : 1;
      });
}

/// Replaces each mark by the first place of the run, and makes that the parent.
void start_sets(ExecutionSpace const& space, Places const& runs, Places const& parents) {
  auto const count = static_cast<std::int64_t>(runs.size());
  auto const starts = uninitialised<Places>(space, "Kith::Components::starts", count);
  Kokkos::parallel_scan(
      "Kith::Components::number_runs", range(space, count),
      KOKKOS_LAMBDA(std::int64_t place, std::int32_t & number, bool last_pass) {
        if (last_pass && runs[place] > 0) {
          starts[number] = static_cast<std::int32_t>(place);
        }
        number += runs[place] > 0 ? 1 : 0;
        if (last_pass) {
          parents[place] = runs[place] < 0 ? -1 : number - 1;
        }
      });
  Kokkos::parallel_for(
      "Kith::Components::start_sets", range(space, count), KOKKOS_LAMBDA(std::int64_t place) {
        runs[place] = parents[place] = parents[place] < 0 ? -1 : starts[parents[place]];
      });
  space.fence();
}

void find_members(ExecutionSpace const& space, Linking const& linking) {
  std::int64_t below = linking.tree.references.rows;
  for (int level = 0; level < linking.tree.height; ++level, below = divide_up(below, width)) {
    Kokkos::parallel_for(
        "Kith::Components::find_members", range(space, divide_up(below, width)),
        KOKKOS_LAMBDA(std::int64_t node) {
          std::int32_t all = no_core;
          for (auto child = node * width; child < least(below, (node + 1) * width); ++child) {
            auto const place = static_cast<std::int32_t>(child);
            std::int32_t const one = level > 0
                                         ? linking.members[linking.tree.slot_of(level - 1, child)]
                                     : linking.sets.has(place) ? linking.sets.find(place)
                                                               : no_core;
            all = all == no_core ? one : one == no_core || one == all ? all : several_sets;
          }
          linking.members[linking.tree.slot_of(level, node)] = all;
        });
  }
}

} // namespace

Vector<std::int64_t> Components::count(Points const& queries, std::int64_t enough) const {
  auto counts =
      uninitialised<Vector<std::int64_t>>(space_, "Kith::Components::counts", queries.rows);
  survey_balls(space_, {tree_, threshold_, {}, nullptr}, {queries, false, enough, counts.data()});
  return counts;
}

void Components::join(std::int64_t const* counts, std::int64_t enough) {
  std::int64_t const rows = tree_.references.rows;
  if (rows == 0) {
    return;
  }
  parents_ = uninitialised<Places>(space_, "Kith::Components::parents", rows);
  members_ = uninitialised<Places>(space_, "Kith::Components::members",
                                   tree_.slot_of(tree_.height - 1, width));
  auto const runs = uninitialised<Places>(space_, "Kith::Components::runs", rows);
  Linking const linking{tree_, threshold_, {parents_.data()}, members_.data()};
  with_geometry(tree_.placement, false, [&](auto geometry) {
    mark_runs<decltype(geometry)>(space_, linking, counts, enough, runs);
  });
  start_sets(space_, runs, parents_);
  int const near = least(+near_level, tree_.height);
  find_members(space_, linking);
  join_balls(space_, linking, {runs.data(), 0, near}, rows);
  find_members(space_, linking);
  join_balls(space_, linking, {runs.data(), near + 1, tree_.height}, rows);
  space_.fence();
}

Vector<std::int64_t> Components::lowest_rows() const {
  std::int64_t const count = tree_.references.rows;
  std::uint32_t const* const rows = tree_.rows;
  UnionFind<std::int32_t> const sets{parents_.data()};
  auto const lowest =
      uninitialised<Vector<std::uint32_t>>(space_, "Kith::Components::least", count);
  auto result = uninitialised<Vector<std::int64_t>>(space_, "Kith::Components::lowest", count);
  Kokkos::deep_copy(space_, lowest, Vector<std::uint32_t const>(rows, lowest.size()));
  Kokkos::parallel_for(
      "Kith::Components::find_lowest", range(space_, count), KOKKOS_LAMBDA(std::int64_t i) {
        auto const place = static_cast<std::int32_t>(i);
        std::int32_t const root = sets.has(place) ? sets.find(place) : place;
        if (rows[place] < lowest[root]) {
          Kokkos::atomic_fetch_min(&lowest[root], rows[place]);
        }
      });
  Kokkos::parallel_for(
      "Kith::Components::list_lowest", range(space_, count), KOKKOS_LAMBDA(std::int64_t i) {
        auto const place = static_cast<std::int32_t>(i);
        result[rows[place]] = sets.has(place) ? std::int64_t{lowest[sets.find(place)]} : -1;
      });
  space_.fence();
  return result;
}

Vector<std::int64_t> Components::join_through(Points const& queries,
                                              std::int64_t const* labels) const {
  auto met = uninitialised<Vector<std::int64_t>>(space_, "Kith::Components::met", queries.rows);
  Kokkos::deep_copy(space_, met, -1);
  if (tree_.height > 0) {
    join_balls(space_, {tree_, threshold_, {parents_.data()}, members_.data()},
               {nullptr, tree_.height, tree_.height, queries, labels, met.data()}, queries.rows);
  }
  return met;
}

Vector<Neighbour> Components::nearest_core(Points const& queries,
                                           std::int64_t const* labels) const {
  auto nearest =
      uninitialised<Vector<Neighbour>>(space_, "Kith::Components::nearest", queries.rows);
  survey_balls(space_, {tree_, threshold_, {parents_.data()}, nullptr},
               {queries, false, INT64_MAX, nullptr, labels, nearest.data()});
  return nearest;
}

} // namespace kith::tree
