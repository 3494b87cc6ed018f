#include "core/shard.hpp"

#include "core/check_values.hpp"
#include "core/transfer.hpp"
#include "plan/memory.hpp"
#include "scan/filter.hpp"
#include "scan/ladder.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace kith {
namespace {

/// A radius search first offers this much room. If that is too little, it scans again.
constexpr std::int64_t pool_items_per_query = 256;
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
        for (std::int64_t i = thread % threads_per_list; first + i < lists.offsets[query + 1];
             i += threads_per_list) {
          lists.items[first + i] = pool.items[pool.starts[query] + i];
        }
      });
  space.fence();
}

/// The same destination for the queries from `first` on.
Destination from_query(Destination to, std::int64_t first) {
  to.lists += first * to.k;
  to.first_self += to.first_self >= 0 ? first : 0;
  to.pool.counts += to.pool.counts != nullptr ? first : 0;
  to.pool.starts += to.pool.starts != nullptr ? first : 0;
  return to;
}

} // namespace

struct Shard::State {
  State(ExecutionSpace const& space, Points const& points, Options const& wanted)
      : stored(space, points, wanted), options(resolve(wanted, points.type, points.columns)) {
    References const& references = stored.view();
    options.index_offset = references.index_offset;
    if (options.filter != Filter::none && points.rows > 0 && points.rows <= Scramble::most_rows &&
        points.columns <= Format::most_dimensions) {
      prepared.emplace(space, references, format_of(options.filter, references.definition, &space));
    }
    // Rows that are not finite are wild in any format that rounds.
    bool const checked = references.statistics != nullptr || (prepared && prepared->all_fit);
    if (!checked) {
      check_values(space, references.points, references.definition, Role::reference,
                   references.index_offset);
    }
  }

  void search(ExecutionSpace const& space, Points const& queries, std::int64_t first_query,
              Thresholds const& thresholds, Eligibility const& eligibility,
              Destination const& destination) {
    check_dimensions(stored.view().points.columns, queries.columns);
    definition_of(options, queries.type, queries.columns);
    check_working_memory(options, queries.columns, destination.k);

    std::lock_guard const lock(turn);
    std::int64_t const row_bytes = queries.on_device ? 0 : bytes_of(queries.slice(0, 1));
    std::int64_t const each = row_bytes + ladder_bytes_per_query;
    std::int64_t const size = std::max<std::int64_t>(
        batch_size(options, Share::staging, staging, queries.rows, each, ladder_fixed_bytes), 1);
    for (std::int64_t first = 0; first < queries.rows; first += size) {
      staging.reset(space, ladder_fixed_bytes + size * each);
      Points batch = queries.slice(first, std::min(size, queries.rows - first));
      if (!batch.on_device) {
        batch = copy_to_device(space, batch, staging.take<char>(bytes_of(batch)));
      }
      climb_ladder({space, options, stored.view(), batch,
                    thresholds.size() > 0 ? thresholds.data() + first : nullptr,
                    eligibility.from_query(first), from_query(destination, first), nullptr,
                    &workspace},
                   prepared ? &*prepared : nullptr, first_query + first, staging, statistics);
    }
  }

  StoredReferences stored;
  Options options;
  std::optional<PreparedReferences> prepared;

  std::mutex turn; ///< Guards what follows.
  Workspace staging{"Kith::Shard::staging"};
  Workspace workspace{"Kith::Shard::workspace"};
  Statistics statistics;
};

Shard::Shard(ExecutionSpace const& space, Points const& references, Options const& options)
    : state_(std::make_unique<State>(space, references, options)) {}

Shard::~Shard() = default;

Points const& Shard::references() const {
  return state_->stored.view().points;
}

Options const& Shard::options() const {
  return state_->options;
}

Statistics Shard::statistics() const {
  std::lock_guard const lock(state_->turn);
  return state_->statistics;
}

void Shard::search(ExecutionSpace const& space, Points const& queries, std::int64_t first_query,
                   NeighbourLists const& lists, Thresholds const& thresholds,
                   Eligibility const& eligibility) const {
  state_->search(space, queries, first_query, thresholds, eligibility,
                 {static_cast<std::int64_t>(lists.extent(1)), lists.data(), {}});
}

WithinLists Shard::search_within(ExecutionSpace const& space, Points const& queries,
                                 std::int64_t first_query, Thresholds const& thresholds,
                                 bool skip_self, std::int64_t most,
                                 Eligibility const& eligibility) const {
  auto const search_into = [&](Pool const& pool) {
    state_->search(space, queries, first_query, thresholds, eligibility,
                   {0, nullptr, pool, skip_self ? first_query : -1});
  };
  WithinLists lists;
  lists.offsets =
      uninitialised<Vector<std::int64_t>>(space, "Kith::Within::offsets", queries.rows + 1);
  auto const starts =
      uninitialised<Vector<std::int64_t>>(space, "Kith::Within::starts", queries.rows);
  Vector<unsigned long long> const used(
      Kokkos::view_alloc(space, std::string("Kith::Within::used")), 1);
  std::int64_t const room =
      std::min({most, std::max(least_pool_items, pool_items_per_query * queries.rows),
                static_cast<std::int64_t>(working_memory(options()) / 4 / sizeof(Neighbour))});
  auto items = uninitialised<Vector<Neighbour>>(space, "Kith::Within::pool", room);
  Pool const pool{items.data(), room, lists.offsets.data(), starts.data(), used.data()};
  search_into(pool);
  lists.total = counts_to_offsets(space, lists.offsets);
  if (lists.total > most) {
    return lists;
  }
  lists.items = uninitialised<Vector<Neighbour>>(space, "Kith::Within::items", lists.total);
  if (lists.total <= room) {
    put_in_order(space, pool, lists);
  } else {
    items = {};
    search_into({lists.items.data(), lists.total, nullptr, lists.offsets.data(), nullptr});
  }
  return lists;
}

} // namespace kith
