// A shard's radius search. Nothing tells before how long its lists will be.

#include "engine/shard.hpp"

#include <algorithm>

namespace kith {
namespace {

constexpr std::int64_t least_pool_items = 1 << 16;

/// Copies each query's list from where the pool had room for it to its place in the result.
void put_in_order(ExecutionSpace const& space, Pool const& pool, WithinLists const& lists) {
  constexpr std::int64_t threads_per_list = on_gpu ? 32 : 1;
  auto const queries = static_cast<std::int64_t>(lists.offsets.size()) - 1;
  Kokkos::parallel_for(
      "Kith::Within::put_in_order", range(space, queries * threads_per_list),
      KOKKOS_LAMBDA(std::int64_t thread) {
        std::int64_t const query = thread / threads_per_list;
        std::int64_t const first = lists.offsets[query];
        if (!on_gpu && query + rows_ahead < queries) { // About the first dozen of a list.
          prefetch({pool.items + pool.starts[query + rows_ahead], ElementType::float64, 24});
        }
        for (std::int64_t i = thread % threads_per_list; first + i < lists.offsets[query + 1];
             i += threads_per_list) {
          lists.items[first + i] = pool.items[pool.starts[query] + i];
        }
      });
  space.fence();
}

/// The thresholds with infinity for each that takes in every finite key, or none if none does.
Vector<double> opened(ExecutionSpace const& space, double const* thresholds, std::int64_t count) {
  std::int64_t changed = 0;
  Kokkos::parallel_reduce(
      "Kith::Within::count_widest", range(space, count),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum) {
        sum += thresholds[i] == DBL_MAX ? 1 : 0;
      },
      changed);
  if (changed == 0) {
    return {};
  }
  auto open = uninitialised<Vector<double>>(space, "Kith::Within::thresholds", count);
  Kokkos::parallel_for(
      "Kith::Within::open", range(space, count), KOKKOS_LAMBDA(std::int64_t i) {
        open[i] = thresholds[i] == DBL_MAX ? HUGE_VAL : thresholds[i];
      });
  return open;
}

} // namespace

WithinLists Shard::search_within(Context const& context, Method const& method,
                                 Queries const& queries, EligiblePart const& eligible,
                                 std::int64_t most) {
  ExecutionSpace const& space = context.space;
  std::int64_t const count = queries.count();
  WithinLists lists;
  lists.offsets = uninitialised<Vector<std::int64_t>>(space, "Kith::Within::offsets", count + 1);
  auto const starts = uninitialised<Vector<std::int64_t>>(space, "Kith::Within::starts", count);
  auto const used = uninitialised<Vector<std::uint64_t>>(space, "Kith::Within::used", 1);
  Kokkos::deep_copy(space, used, 0);
  std::int64_t room =
      std::min(most, std::max(least_pool_items, context.planner->first_room_per_query() * count));
  if (room > least_pool_items || context.working_memory > 0) {
    room = std::min(room, working_memory(context.working_memory) / 4 / list_bytes(1));
  }
  auto items = uninitialised<Vector<Neighbour>>(space, "Kith::Within::pool", room);
  Pool const pool{items.data(), room, lists.offsets.data(), starts.data(), used.data()};
  search(context, method, queries, eligible, Destination(pool));
  lists.total = counts_to_offsets(space, lists.offsets);

  Statistics uncounted;
  check_overflow(context.counting_in(uncounted), method, queries, eligible, lists.total);
  if (lists.total > most) {
    return lists;
  }
  lists.items = uninitialised<Vector<Neighbour>>(space, "Kith::Within::items", lists.total);
  if (lists.total <= room) {
    put_in_order(space, pool, lists);
  } else {
    items = {};
    search(context.counting_in(uncounted), method, queries, eligible,
           Destination(Pool{lists.items.data(), lists.total, nullptr, lists.offsets.data()}));
  }
  return lists;
}

/// Where the distance is a root of the key, a key that overflows may belong within a huge radius.
void Shard::check_overflow(Context const& context, Method const& method, Queries const& queries,
                           EligiblePart const& eligible, std::int64_t found) {
  if ((queries.points.type != ElementType::float64 && references().type != ElementType::float64) ||
      distance_of(stored_.view().definition, DBL_MAX) >= DBL_MAX) {
    return;
  }
  Vector<double> const open = opened(context.space, queries.thresholds, queries.count());
  Queries unbounded = queries;
  unbounded.thresholds = open.data();
  if (open.size() > 0 && search_within(context, method, unbounded, eligible, 0).total > found) {
    throw Error(
        "the key of a pair that may be within the radius overflows float64. Rescale the data.");
  }
}

} // namespace kith
