// A query first goes to the region that it lies in. The neighbours there give it a ball, and it is
// forwarded to the other regions which that reaches. Its list then goes back to the rank that
// asked.

#include "base/narrow.hpp"
#include "distributed/regions/join.hpp"
#include "distributed/regions/regions.hpp"
#include "query/finish.hpp"

#include <utility>

namespace kith::regions {
namespace {

/// Lists go back in parts of this size, so that a small buffer serves again and again.
constexpr std::int64_t returned_bytes = on_gpu ? 32 << 20 : 2 << 20;

Vector<double> last_keys(ExecutionSpace const& space, NeighbourLists const& lists,
                         double const* most) {
  auto keys = uninitialised<Vector<double>>(space, "Kith::Regions::thresholds", lists.extent(0));
  Kokkos::parallel_for(
      "Kith::Regions::thresholds", range(space, narrow<std::int64_t>(keys.size())),
      KOKKOS_LAMBDA(std::int64_t query) {
        keys[query] = tree::least(lists(query, lists.extent(1) - 1).key,
                                  most != nullptr ? most[query] : HUGE_VAL);
      });
  return keys;
}

/// A query has at most one reply from a rank, so those of one rank can be merged at once.
void merge_replies(ExecutionSpace const& space, Route const& route, Neighbour const* replies,
                   NeighbourLists const& lists) {
  auto const length = narrow<std::int64_t>(lists.extent(1));
  std::uint32_t const* const queries = route.rows().data();
  for (Range const span : route.out()) {
    Kokkos::parallel_for(
        "Kith::Regions::merge", range(space, span.count), KOKKOS_LAMBDA(std::int64_t i) {
          Neighbour* const list = &lists(queries[span.first + i], 0);
          Neighbour const* const reply = replies + (span.first + i) * length;
          std::int64_t const added = partition_point(
              length, [&](std::int64_t rank) { return reply[rank] < list[length - 1 - rank]; });
          join(list, length - added, reply, added);
        });
  }
  space.fence();
}

Vector<std::int64_t> widened(ExecutionSpace const& space, Vector<std::uint32_t> const& rows) {
  auto wide = uninitialised<Vector<std::int64_t>>(space, "Kith::Regions::numbers", rows.size());
  Kokkos::parallel_for(
      "Kith::Regions::number", range(space, narrow<std::int64_t>(rows.size())),
      KOKKOS_LAMBDA(std::int64_t i) { wide[i] = rows[i]; });
  return wide;
}

} // namespace

NeighbourLists Regions::search_here(Context const& context, Queries const& queries,
                                    std::int64_t length) {
  NeighbourLists lists;
  context.work([&] {
    lists = uninitialised<NeighbourLists>(context.space, "Kith::Regions::lists", queries.count(),
                                          length);
    search_->nearest(context, queries, Destination(lists));
    renumber(context.space, lists.data(), queries.count() * length, region_.indices.data());
    context.space.fence();
  });
  return lists;
}

void Regions::search_elsewhere(Context const& context, Queries const& queries,
                               NeighbourLists const& lists) {
  Communicator const& comm = context.comm;
  Vector<double> thresholds;
  comm.together([&] { thresholds = last_keys(context.space, lists, queries.thresholds); });
  Distributor distributor(comm, context.space, staged_, &region_.statistics.visit_bytes);
  Statistics uncounted;
  region_.map->for_each_route(
      distributor, queries.points, thresholds.data(), comm.rank(), limits_.forwarded,
      [&](Route const& route) {
        region_.statistics.visits += route.sent();
        OwnedQueries forwarded = receive(distributor, route, queries);
        forwarded.hold_thresholds(route.forward<double>(distributor, thresholds.data()));
        NeighbourLists const replies =
            route.back(distributor,
                       search_here(context.counting_in(uncounted), forwarded.view,
                                   narrow<std::int64_t>(lists.extent(1))),
                       route.in());
        comm.together([&] { merge_replies(context.space, route, replies.data(), lists); });
      });
}

void Regions::nearest(Context const& context, Queries const& queries,
                      Destination const& destination) {
  Communicator const& comm = context.comm;
  ExecutionSpace const& space = context.space;
  region_.statistics.visits += queries.count();
  Distributor there(comm, space, staged_, &region_.statistics.partition_bytes);
  Distributor back(comm, space, staged_, &region_.statistics.result_bytes);
  bool const bounded = !comm.all(queries.thresholds == nullptr);
  auto const answer = [&](Route const& route, Queries local) {
    Vector<double> const thresholds =
        bounded ? route.forward(there, queries.thresholds) : Vector<double>();
    local.thresholds = thresholds.data();
    NeighbourLists const lists = search_here(context, local, destination.length);
    search_elsewhere(context, local, lists);
    std::int64_t const most = std::min(
        limits_.forwarded,
        std::max<std::int64_t>(returned_bytes / list_bytes(destination.length), comm.size()));
    route.for_each_part(back, most, [&](Route const& part, Spans const& arrivals) {
      NeighbourLists const returned = part.back(back, lists, arrivals);
      context.work([&] {
        finish(space, queries, returned, destination, widened(space, part.rows()).data());
      });
    });
  };

  // If the queries are all the references, they are in their regions already, and a tree is
  // quicker with its own points.
  Range const slice = region_.slice;
  if (comm.all(queries.selves.exist() && queries.count() == slice.count &&
               (slice.count == 0 || queries.selves.first == slice.first) &&
               region_.dealt.received() <= limits_.local)) {
    OwnedQueries local;
    local.view.points = region_.shard->references();
    if (grouped_) {
      local.hold_groups(region_.dealt.forward(there, queries.groups));
    }
    answer(region_.dealt, local.view);
    return;
  }
  Vector<Address> addresses;
  comm.together([&] {
    addresses = region_.map->addresses(space, queries.points, queries.first, Role::query);
  });
  Route const route(there, std::exchange(addresses, {}));
  route.for_each_part(there, limits_.local, [&](Route const& part, Spans const& /*arrivals*/) {
    answer(part, receive(there, part, queries).view);
  });
}

} // namespace kith::regions
