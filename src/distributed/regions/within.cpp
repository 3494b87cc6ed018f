// A query's ball is known from the start, so it goes straight to every region that it reaches.

#include "base/narrow.hpp"
#include "distributed/regions/join.hpp"
#include "distributed/regions/regions.hpp"
#include "metrics/check_values.hpp"
#include "query/finish.hpp"

namespace kith::regions {
namespace {

using Numbers = Vector<std::int64_t>;

/// A list for each row of a route, from the region that it went to.
struct Replies {
  Route route;
  WithinLists lists;
};

/// Replaces each of `wanted` by its place among the sorted `indices`, or by -1.
void find_places(ExecutionSpace const& space, Numbers const& wanted, Numbers const& indices) {
  auto const size = narrow<std::int64_t>(indices.size());
  Kokkos::parallel_for(
      "Kith::Regions::find_selves", range(space, narrow<std::int64_t>(wanted.size())),
      KOKKOS_LAMBDA(std::int64_t query) {
        std::int64_t const row =
            partition_point(size, [&](std::int64_t i) { return indices[i] < wanted[query]; });
        wanted[query] = row < size && indices[row] == wanted[query] ? row : -1;
      });
}

/// Adds the replies' lengths to `filled`, and their items to `all` if that has room for them.
void add_replies(ExecutionSpace const& space, Replies const& replies, Numbers const& filled,
                 WithinLists const& all) {
  std::uint32_t const* const queries = replies.route.rows().data();
  WithinLists const lists = replies.lists;
  for (Range const span : replies.route.out()) {
    Kokkos::parallel_for(
        "Kith::Regions::add_replies", range(space, span.count), KOKKOS_LAMBDA(std::int64_t i) {
          std::int64_t const query = queries[span.first + i];
          std::int64_t const first = lists.offsets[span.first + i];
          std::int64_t const added = lists.offsets[span.first + i + 1] - first;
          if (all.items.size() > 0) {
            join(all.items.data() + all.offsets[query], filled[query], lists.items.data() + first,
                 added);
          }
          filled[query] += added;
        });
  }
  space.fence();
}

Numbers zeros(ExecutionSpace const& space, std::int64_t count) {
  return Numbers(Kokkos::view_alloc(space, std::string("Kith::Regions::lengths")),
                 narrow<std::size_t>(count));
}

} // namespace

WithinLists Regions::within(Context const& context, Queries const& queries, std::int64_t room) {
  Communicator const& comm = context.comm;
  ExecutionSpace const& space = context.space;
  Numbers selves;
  WithinLists all;
  comm.together([&] {
    check_values(space, queries.points, context.planner->definition(), Role::query, queries.first);
    selves = indices_of(space, queries.selves, queries.selves.exist() ? queries.count() : 0);
    all.offsets = zeros(space, queries.count() + 1);
  });
  Distributor there(comm, space, staged_, &region_.statistics.partition_bytes);
  Distributor back(comm, space, staged_, &region_.statistics.result_bytes);
  std::vector<Replies> kept;
  bool fits = room > 0;
  auto const travel = [&](Route const& route) {
    region_.statistics.visits += route.sent();
    OwnedQueries forwarded = receive(there, route, queries);
    forwarded.hold_thresholds(route.forward(there, queries.thresholds));
    Numbers const own =
        queries.selves.exist() ? route.forward<std::int64_t>(there, selves.data()) : Numbers();
    WithinLists found;
    context.work([&] {
      if (own.size() > 0) {
        find_places(space, own, region_.indices);
        forwarded.hold_selves(own);
      }
      found = search_->within(context, forwarded.view, fits ? room : 0);
      renumber(space, found.items.data(), narrow<std::int64_t>(found.items.size()),
               region_.indices.data());
    });
    Replies replies{route, move_lengths(back, found, route.in(), route.out())};
    comm.together([&] { add_replies(space, replies, all.offsets, {}); });
    all.total += replies.lists.total;
    fits = comm.all(fits && found.complete() && all.total <= room);
    if (fits) {
      move_items(back, found, route.in(), replies.lists, route.out());
      kept.push_back(replies);
    } else {
      kept.clear();
    }
  };
  region_.map->for_each_route(there, queries.points, queries.thresholds, -1, limits_.local, travel);
  context.work([&] {
    counts_to_offsets(space, all.offsets);
    if (fits) {
      all.items = uninitialised<Vector<Neighbour>>(space, "Kith::Within::items", all.total);
      Numbers const filled = zeros(space, queries.count());
      for (Replies const& replies : kept) {
        add_replies(space, replies, filled, all);
      }
    }
  });
  return all;
}

} // namespace kith::regions
