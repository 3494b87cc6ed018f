// Each batch of a radius search is joined and dropped. A rank joins the pairs of its own queries,
// and the ranks then merge their sets.
//
// The length of a list tells whether its point is a core point. Two core points are joined by the
// list of the later one, when both are known. The short lists of the other points wait for the end.

#include "analysis/clusters.hpp"
#include "base/narrow.hpp"
#include "base/union_find.hpp"

namespace kith {
namespace {

using Numbers = Vector<std::int64_t>;
using Sets = UnionFind<std::int64_t>;

/// Ranks exchange this many parents at a time.
constexpr std::int64_t exchanged_parents = 1 << 20;
/// Numbers for each point of a slice: for lists that wait, and for numbering the clusters.
constexpr std::int64_t waiting_numbers = 2;
constexpr std::int64_t numbering_numbers = 4;

/// The neighbours of consecutive points, nearest first.
struct Lists {
  Range points;
  Numbers offsets;
  Numbers indices;
};

// A point that is no core point is in no set. Its parent is -1, or tells its nearest core point.
KOKKOS_INLINE_FUNCTION std::int64_t attached(std::int64_t core_or_parent) {
  return -2 - core_or_parent;
}

/// Makes a set of each of the points from `first` on that has enough neighbours. Without offsets
/// of their lists, of each.
void start_sets(ExecutionSpace const& space, Sets sets, Range points, std::int64_t const* offsets,
                std::int64_t enough) {
  Kokkos::parallel_for(
      "Kith::Clusters::start_sets", range(space, points.count), KOKKOS_LAMBDA(std::int64_t i) {
        sets.parents[points.first + i] =
            offsets == nullptr || offsets[i + 1] - offsets[i] >= enough ? points.first + i : -1;
      });
  space.fence();
}

/// Points that are in no set find their nearest core point only if `all_known`.
void join_lists(ExecutionSpace const& space, Sets sets, Numbering::View numbering,
                Lists const& lists, bool all_known) {
  Range const points = lists.points;
  constexpr std::int64_t threads = on_gpu ? 8 : 1; // For each list.
  Kokkos::parallel_for(
      "Kith::Clusters::join_lists", range(space, points.count * threads),
      KOKKOS_LAMBDA(std::int64_t thread) {
        std::int64_t const i = thread / threads;
        std::int64_t const point = points.first + i;
        bool const is_core = sets.has(point);
        if (!is_core && (!all_known || thread % threads != 0)) {
          return;
        }
        for (std::int64_t at = lists.offsets[i] + thread % threads; at < lists.offsets[i + 1];
             at += is_core ? threads : 1) {
          std::int64_t const other = numbering.number_of(lists.indices[at]);
          if (sets.has(other) && is_core) {
            sets.join(point, other);
          } else if (sets.has(other)) { // The list is sorted, so this is the nearest.
            sets.parents[point] = attached(other);
            return;
          }
        }
      });
  space.fence();
}

/// The same lists, but empty for core points. They have no offsets if that takes over `room`
/// numbers.
Lists without_cores(ExecutionSpace const& space, Sets sets, Lists const& all, std::int64_t room) {
  Range const points = all.points;
  auto const offsets = uninitialised<Numbers>(space, "Kith::Clusters::offsets", points.count + 1);
  Kokkos::parallel_for(
      "Kith::Clusters::count_waiting", range(space, points.count), KOKKOS_LAMBDA(std::int64_t i) {
        offsets[i] = sets.has(points.first + i) ? 0 : all.offsets[i + 1] - all.offsets[i];
      });
  std::int64_t const total = counts_to_offsets(space, offsets);
  if (points.count + total > room) {
    return {};
  }
  auto const indices = uninitialised<Numbers>(space, "Kith::Clusters::waiting", total);
  Kokkos::parallel_for(
      "Kith::Clusters::keep_waiting", range(space, points.count), KOKKOS_LAMBDA(std::int64_t i) {
        for (std::int64_t at = offsets[i]; at < offsets[i + 1]; ++at) {
          indices[at] = all.indices[all.offsets[i] + at - offsets[i]];
        }
      });
  space.fence();
  return {points, offsets, indices};
}

/// Tells all ranks which of this one's points are core points, before any of them is joined.
void share_cores(Distributor& distributor, Sets sets, Range points) {
  Communicator const& comm = distributor.comm;
  if (comm.size() > 1) {
    auto const firsts = comm.gathered(points.first);
    auto const counts = comm.gathered(points.count);
    distributor.move(
        sets.parents,
        spans_of(comm.size(), [&](int rank) { return rank == comm.rank() ? Range() : points; }),
        sets.parents,
        spans_of(comm.size(),
                 [&](int rank) {
                   auto const at = narrow<std::size_t>(rank);
                   return rank == comm.rank() ? Range() : Range{firsts[at], counts[at]};
                 }),
        sizeof(std::int64_t));
  }
}

/// Takes in what another rank knows of some points.
void merge_parents(ExecutionSpace const& space, Sets sets, Range points, Numbers const& theirs) {
  Kokkos::parallel_for(
      "Kith::Clusters::merge", range(space, points.count), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const point = points.first + i;
        if (theirs[i] >= 0 && theirs[i] != point) {
          sets.join(point, theirs[i]);
        } else if (theirs[i] != -1 && !sets.has(point)) {
          sets.parents[point] = theirs[i];
        }
      });
  space.fence();
}

/// After each round a rank knows what twice as many ranks did.
void merge_ranks(Distributor& distributor, Sets sets, std::int64_t total) {
  Communicator const& comm = distributor.comm;
  int const ranks = comm.size();
  Numbers theirs;
  comm.together([&] {
    theirs = uninitialised<Numbers>(distributor.space, "Kith::Clusters::theirs",
                                    ranks > 1 ? std::min(total, exchanged_parents) : 0);
  });
  auto const only = [&](int rank, Range rows) {
    return spans_of(ranks, [&](int other) { return other == rank % ranks ? rows : Range(); });
  };
  for (int step = 1; step < ranks; step *= 2) {
    // A join changes only the points that it is given and lower ones, which have been sent.
    for (std::int64_t run = 0; run < divide_up(total, exchanged_parents); ++run) {
      Range const points = Range{0, total}.part(run, exchanged_parents);
      distributor.move(sets.parents, only(comm.rank() + step, points), theirs.data(),
                       only(comm.rank() + ranks - step, {0, points.count}), sizeof(std::int64_t));
      comm.together([&] { merge_parents(distributor.space, sets, points, theirs); });
    }
  }
}

Roots roots_of(ExecutionSpace const& space, Sets sets, Numbering::View numbering, Range points) {
  auto roots = uninitialised<Roots>(space, "Kith::Result::labels", points.count);
  Kokkos::parallel_for(
      "Kith::Clusters::find_roots", range(space, points.count), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const point = points.first + i;
        std::int64_t const core = sets.has(point) ? point : attached(sets.parents[point]);
        roots[i] = core < 0 ? -1 : numbering.index_of(sets.find(core));
      });
  space.fence();
  return roots;
}

Receiver receiver_with(std::int64_t numbers_each, std::int64_t references, int ranks) {
  std::int64_t const numbers = references + numbers_each * divide_up(references, ranks) +
                               (ranks > 1 ? 3 * std::min(references, exchanged_parents) : 0);
  return {[](Batch const& /*batch*/) {}, 0, 8 * numbers};
}

} // namespace

Receiver receiver_for_roots(std::int64_t references, int ranks, std::int64_t min_samples) {
  return receiver_with(min_samples > 1 ? waiting_numbers : 0, references, ranks);
}

Receiver receiver_for_clusters(std::int64_t references, int ranks) {
  return receiver_with(numbering_numbers, references, ranks);
}

Roots roots_by_lists(Distributor& distributor, Numbering const& numbering, Answering const& answer,
                     Request const& request, std::int64_t min_samples, bool in_source,
                     bool symmetric) {
  Communicator const& comm = distributor.comm;
  ExecutionSpace const& space = distributor.space;
  Numbers parents;
  comm.together([&] {
    parents = uninitialised<Numbers>(space, "Kith::Clusters::parents", numbering.total);
    min_samples > 1 ? Kokkos::deep_copy(space, parents, -1)
                    : start_sets(space, {parents.data()}, {0, numbering.total}, nullptr, 0);
  });
  Sets const sets{parents.data()};
  auto const lists_of = [&](Batch const& batch) {
    auto const& found = std::get<NeighboursWithin<double>>(batch.result);
    return Lists{{batch.first + (in_source ? 0 : numbering.first_number), batch.count},
                 found.offsets,
                 found.indices};
  };
  Receiver receiver;
  std::vector<Lists> waiting;
  std::int64_t room = waiting_numbers * divide_up(numbering.total, comm.size());
  bool all_wait = min_samples > 1 && symmetric;
  if (min_samples > 1) {
    receiver.take = [&](Batch const& batch) {
      Lists const lists = lists_of(batch);
      comm.together(
          [&] { start_sets(space, sets, lists.points, lists.offsets.data(), min_samples - 1); });
      share_cores(distributor, sets, lists.points);
      comm.together([&] {
        join_lists(space, sets, numbering.view(), lists, false);
        if (all_wait && batch.count > 0) {
          Lists const& kept = waiting.emplace_back(without_cores(space, sets, lists, room));
          room -= narrow<std::int64_t>(kept.offsets.size() + kept.indices.size());
          all_wait = kept.offsets.size() > 0;
        }
      });
    };
    answer(request, receiver);
  }
  if (comm.all(all_wait)) {
    comm.together([&] {
      for (Lists const& lists : waiting) {
        join_lists(space, sets, numbering.view(), lists, true);
      }
    });
  } else {
    waiting.clear();
    receiver.take = [&](Batch const& batch) {
      comm.together([&] { join_lists(space, sets, numbering.view(), lists_of(batch), true); });
    };
    answer(request, receiver);
  }
  waiting.clear();
  merge_ranks(distributor, sets, numbering.total);
  Roots roots;
  comm.together([&] {
    roots = roots_of(space, sets, numbering.view(), {numbering.first_number, numbering.mine.count});
  });
  return roots;
}

} // namespace kith
