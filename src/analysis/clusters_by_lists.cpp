// Each batch of a radius search is joined and dropped. A rank joins the pairs of its own queries,
// and the ranks then merge their sets.

#include "analysis/clusters.hpp"
#include "base/narrow.hpp"
#include "base/union_find.hpp"

namespace kith {
namespace {

using Numbers = Vector<std::int64_t>;
using Sets = UnionFind<std::int64_t>;

/// Ranks exchange this many parents at a time.
constexpr std::int64_t exchanged_parents = 1 << 20;

// A point that is no core point is in no set. Its parent is -1, or tells its nearest core point.
KOKKOS_INLINE_FUNCTION std::int64_t attached(std::int64_t core_or_parent) {
  return -2 - core_or_parent;
}

/// Makes a set of each of the points from `first` on that has enough neighbours. Without counts,
/// of each.
void start_sets(ExecutionSpace const& space, Sets sets, Range points, std::int64_t const* counts,
                std::int64_t enough) {
  Kokkos::parallel_for(
      "Kith::Clusters::start_sets", range(space, points.count), KOKKOS_LAMBDA(std::int64_t i) {
        sets.parents[points.first + i] =
            counts == nullptr || counts[i] >= enough ? points.first + i : -1;
      });
  space.fence();
}

void join_lists(ExecutionSpace const& space, Sets sets, Numbering::View numbering, Range points,
                NeighboursWithin<double> const& lists) {
  constexpr std::int64_t threads = on_gpu ? 8 : 1; // For each list.
  Kokkos::parallel_for(
      "Kith::Clusters::join_lists", range(space, points.count * threads),
      KOKKOS_LAMBDA(std::int64_t thread) {
        std::int64_t const i = thread / threads;
        std::int64_t const point = points.first + i;
        bool const is_core = sets.has(point);
        if (!is_core && thread % threads != 0) {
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

} // namespace

Receiver receiver_for_roots(std::int64_t references, int ranks) {
  std::int64_t const numbers = references + 4 * divide_up(references, ranks) +
                               (ranks > 1 ? 3 * std::min(references, exchanged_parents) : 0);
  return {[](Batch const& /*batch*/) {}, 0, 8 * numbers};
}

Roots roots_by_lists(Distributor& distributor, Numbering const& numbering, Answering const& answer,
                     Request request, std::int64_t min_samples, bool in_source) {
  Communicator const& comm = distributor.comm;
  ExecutionSpace const& space = distributor.space;
  Numbers parents;
  comm.together([&] {
    parents = uninitialised<Numbers>(space, "Kith::Clusters::parents", numbering.total);
    min_samples > 1 ? Kokkos::deep_copy(space, parents, -1)
                    : start_sets(space, {parents.data()}, {0, numbering.total}, nullptr, 0);
  });
  Sets const sets{parents.data()};
  auto const points_of = [&](Batch const& batch) {
    return Range{batch.first + (in_source ? 0 : numbering.first_number), batch.count};
  };
  Receiver receiver = receiver_for_roots(numbering.total, comm.size());
  if (min_samples > 1) {
    request.kind = Kind::count;
    receiver.take = [&](Batch const& batch) {
      comm.together([&] {
        start_sets(space, sets, points_of(batch), std::get<Counts>(batch.result).data(),
                   min_samples - 1);
      });
    };
    answer(request, receiver);
    merge_ranks(distributor, sets, numbering.total);
  }
  request.kind = Kind::within;
  receiver.take = [&](Batch const& batch) {
    comm.together([&] {
      join_lists(space, sets, numbering.view(), points_of(batch),
                 std::get<NeighboursWithin<double>>(batch.result));
    });
  };
  answer(request, receiver);
  merge_ranks(distributor, sets, numbering.total);
  Roots roots;
  comm.together([&] {
    roots = roots_of(space, sets, numbering.view(), {numbering.first_number, numbering.mine.count});
  });
  return roots;
}

} // namespace kith
