// A query goes to its home, the region that it lies in. The neighbours there give it a ball, and
// it visits the other regions which that reaches. Its list then goes back to the rank that asked.

#include "distributed/regions/regions.hpp"

#include "base/narrow.hpp"
#include "distributed/regions/costs.hpp"
#include "distributed/regions/join.hpp"
#include "distributed/subsets.hpp"

namespace kith::regions {
namespace {

/// Lists go back in parts of this size, so that a small buffer serves again and again.
constexpr std::int64_t returned_bytes = on_gpu ? 32 << 20 : 2 << 20;

NeighbourLists lists_in(Vector<char> const& storage, std::int64_t rows, std::int64_t length) {
  return NeighbourLists(as<Neighbour>(storage), narrow<std::size_t>(rows),
                        narrow<std::size_t>(length));
}

void renumber(ExecutionSpace const& space, NeighbourLists const& lists,
              std::int64_t const* indices) {
  Neighbour* const items = lists.data();
  Kokkos::parallel_for(
      "Kith::Regions::renumber", range(space, narrow<std::int64_t>(lists.size())),
      KOKKOS_LAMBDA(std::int64_t i) {
        if (items[i].index != Neighbour::padding().index) {
          items[i].index = indices[items[i].index];
        }
      });
  space.fence();
}

Vector<double> last_keys(ExecutionSpace const& space, NeighbourLists const& lists) {
  auto keys = uninitialised<Vector<double>>(space, "Kith::Regions::thresholds", lists.extent(0));
  Kokkos::parallel_for(
      "Kith::Regions::thresholds", range(space, narrow<std::int64_t>(keys.size())),
      KOKKOS_LAMBDA(std::int64_t query) { keys[query] = lists(query, lists.extent(1) - 1).key; });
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

/// Has finish() say why a list's distances cannot be given.
template <class Distance>
void refuse(ExecutionSpace const& space, Request const& request, BatchQueries const& mine,
            std::int64_t query, NeighbourLists const& list) {
  finish<Distance>(space, request, mine.points.slice(query, 1), mine.first + query, list,
                   allocate_result<Distance>(space, 1, request.k));
}

void write_rows(ExecutionSpace const& space, Request const& request, BatchQueries const& mine,
                Route const& route, NeighbourLists const& lists, tree::FinalRows const& result) {
  tree::Output const output{
      request.list_length(), nullptr, result, {}, request.self ? mine.first : -1};
  int const length = narrow<int>(output.length);
  std::uint32_t const* const queries = route.rows().data();
  std::int64_t fault = 0;
  Kokkos::parallel_reduce(
      "Kith::Regions::write_rows", range(space, route.sent()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & least) {
        Neighbour const* const list = &lists(i, 0);
        if (!output.write(queries[i], length, [&](int rank) { return list[rank]; }) && i < least) {
          least = i;
        }
      },
      Kokkos::Min<std::int64_t>(fault));
  if (fault < route.sent()) {
    (result.wide_distances != nullptr ? refuse<double>
                                      : refuse<float>)(space, request, mine,
                                                       fetch(space, queries + fault),
                                                       rows_of(lists, {fault, 1}));
  }
}

} // namespace

Vector<char> Regions::search_here(ExecutionSpace const& space, Forwarded const& forwarded,
                                  std::int64_t length, double const* thresholds) {
  Points const& points = forwarded.points;
  Vector<char> storage;
  work([&] {
    if (points.rows == 0) {
      return;
    }
    storage = uninitialised<Vector<char>>(space, "Kith::Regions::lists",
                                          points.rows * list_bytes(length));
    NeighbourLists const lists = lists_in(storage, points.rows, length);
    Eligibility const eligibility = eligibility_of(forwarded);
    if (!search_subsets(space, *shard_, eligibility, points, lists, spare_bytes_)) {
      shard_->search(space, points, 0, lists,
                     Thresholds(thresholds, thresholds != nullptr ? lists.extent(0) : 0),
                     eligibility);
    }
    renumber(space, lists, indices_.data());
  });
  return storage;
}

void Regions::search_elsewhere(ExecutionSpace const& space, Forwarded const& forwarded,
                               NeighbourLists const& lists, std::int64_t most) {
  auto const length = narrow<std::int64_t>(lists.extent(1));
  Vector<double> thresholds;
  comm_.together([&] { thresholds = last_keys(space, lists); });
  Distributor distributor(comm_, space, staged_, statistics_.visit_bytes);
  map_->for_each_visit(
      distributor, forwarded.points, thresholds.data(), comm_.rank(), most,
      [&](Route const& route) {
        statistics_.visits += route.sent();
        Forwarded const forwarded_here =
            receive(distributor, route, forwarded.points, forwarded.groups.data());
        Vector<char> const limits = route.forward(distributor, thresholds.data(), sizeof(double));
        Vector<char> const found = search_here(space, forwarded_here, length, as<double>(limits));
        Vector<char> const replies =
            route.back(distributor, found.data(), route.in(), list_bytes(length));
        comm_.together([&] { merge_replies(space, route, as<Neighbour>(replies), lists); });
      });
}

void Regions::search(ExecutionSpace const& space, Request const& request, BatchQueries const& mine,
                     std::int64_t piece, tree::FinalRows const& result) {
  Limits const limits = limits_for(piece, comm_.size());
  std::int64_t const length = request.list_length();
  statistics_.visits += mine.points.rows;
  Distributor there(comm_, space, staged_, statistics_.partition_bytes);
  Distributor back(comm_, space, staged_, statistics_.result_bytes);
  auto const answer = [&](Route const& route, Forwarded const& forwarded) {
    Vector<char> const storage = search_here(space, forwarded, length, nullptr);
    search_elsewhere(space, forwarded, lists_in(storage, forwarded.points.rows, length),
                     limits.visits);
    std::int64_t const most = std::min(
        limits.visits, std::max<std::int64_t>(returned_bytes / list_bytes(length), comm_.size()));
    route.in_legs(back, most, [&](Route const& leg, Spans const& arrivals) {
      Vector<char> const lists = leg.back(back, storage.data(), arrivals, list_bytes(length));
      work([&] {
        write_rows(space, request, mine, leg, lists_in(lists, leg.sent(), length), result);
      });
    });
  };

  // All the references are at home already, and a tree is quicker with its own points.
  bool const at_home = request.self && mine.points.rows == slice_.count &&
                       (slice_.count == 0 || mine.first == slice_.first) &&
                       dealt_.received() <= limits.forwarded;
  if (comm_.all(at_home)) {
    answer(dealt_,
           {points_, shard_->references(),
            grouped_ ? dealt_.forward(there, mine.groups, sizeof(std::int64_t)) : Vector<char>()});
    return;
  }
  Vector<Address> addresses;
  comm_.together([&] { addresses = map_->homes(space, mine.points, mine.first, Role::query); });
  Route const route(there, std::exchange(addresses, {}));
  route.in_legs(there, limits.forwarded, [&](Route const& leg, Spans const& /*arrivals*/) {
    answer(leg, receive(there, leg, mine.points, mine.groups));
  });
}

} // namespace kith::regions
