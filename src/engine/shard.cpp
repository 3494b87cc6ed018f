#include "engine/shard.hpp"

#include "base/narrow.hpp"
#include "base/transfer.hpp"
#include "engine/cascade.hpp"
#include "engine/memory.hpp"
#include "filters/filter.hpp"
#include "metrics/check_values.hpp"
#include "tree/planner.hpp"
#include "tree/search.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace kith {
namespace {

/// A radius search first offers this much room. If that is too little, it scans again.
constexpr std::int64_t pool_items_per_query = on_gpu ? 256 : 8192; // Unused pages are free.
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

/// The thresholds with infinity for each that takes in every finite key, or none if none does.
Thresholds opened(ExecutionSpace const& space, Thresholds const& thresholds) {
  auto const count = narrow<std::int64_t>(thresholds.size());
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
  auto const open = uninitialised<Vector<double>>(space, "Kith::Within::thresholds", count);
  Kokkos::parallel_for(
      "Kith::Within::open", range(space, count), KOKKOS_LAMBDA(std::int64_t i) {
        open[i] = thresholds[i] == DBL_MAX ? HUGE_VAL : thresholds[i];
      });
  return open;
}

/// Joins numbers that are in order into runs, where searching what lies between costs less than
/// starting another search.
std::vector<Selection> runs_of(std::vector<std::int64_t> const& queries) {
  constexpr std::int64_t least_gap = on_gpu ? 1 << 16 : 1 << 8;
  std::vector<Selection> runs;
  for (std::int64_t const query : queries) {
    if (runs.empty() || query - (runs.back().first + runs.back().count) >= least_gap) {
      runs.push_back({query, 0});
    }
    runs.back().count = query + 1 - runs.back().first;
  }
  return runs;
}

} // namespace

struct Shard::State {
  State(ExecutionSpace const& space, Points const& points, Options const& wanted)
      : stored(space, points, wanted), options(resolve(wanted, points.type, points.columns)),
        may_use_tree(tree::may_use_tree(options, points.rows, points.columns)) {
    References const& references = stored.view();
    options.index_offset = references.index_offset;
    // Where the choice depends on the search, the first search builds what it needs.
    if (wanted.filter == Filter::automatic && options.algorithm != Algorithm::tree &&
        may_prepare_late(points.rows, points.columns)) {
      cascade.put_off_preparing();
    } else if (!may_use_tree) {
      cascade.prepare(space, references, options.filter);
    } else if (options.algorithm == Algorithm::tree) {
      built.emplace(space, references, options);
    }
    // Rows that are not finite are out of range in the tree, and in any format that rounds.
    bool const checked = references.statistics != nullptr || (built && built->is_usable()) ||
                         (cascade.prepared() != nullptr && cascade.prepared()->all_fit) ||
                         (cascade.prepared() == nullptr && are_finite(space, references.points));
    if (!checked) {
      check_values(space, references.points, references.definition, Role::reference,
                   references.index_offset);
    }
  }

  /// Says whether the tree is to answer these queries, and if so builds it.
  bool choose_tree(Search const& search) {
    if (!may_use_tree || search.queries.rows == 0 ||
        !planner.prefers_tree(options, search.shape({0, search.queries.rows}), built.has_value(),
                              cascade.prepared() != nullptr)) {
      return false;
    }
    if (!built) {
      built.emplace(search.space, search.references, options);
    }
    return built->is_usable();
  }

  /// Checks the queries' shape.
  Search begin(ExecutionSpace const& space, Points const& queries, Thresholds const& thresholds,
               Eligibility const& eligibility, Destination const& destination) {
    check_dimensions(stored.view().points.columns, queries.columns);
    definition_of(options, queries.type, queries.columns);
    check_working_memory(options, queries.columns, destination.k);
    return {space,
            options,
            stored.view(),
            queries,
            thresholds.size() > 0 ? thresholds.data() : nullptr,
            eligibility,
            destination,
            nullptr,
            &workspace};
  }

  void search(Search const& all, std::int64_t first_query) {
    std::lock_guard const lock(turn);
    Points const& queries = all.queries;
    bool const uses_tree = choose_tree(all);
    if (may_use_tree && !uses_tree) {
      planner.note_scan(options, all.shape({0, queries.rows}));
    }
    std::int64_t const row_bytes = queries.on_device ? 0 : bytes_of(queries.slice(0, 1));
    std::int64_t const each = row_bytes + Cascade::bytes_per_query;
    std::int64_t const size = std::max<std::int64_t>(
        batch_size(options, Share::staging, staging, queries.rows, each, Cascade::fixed_bytes), 1);
    for (std::int64_t first = 0; first < queries.rows; first += size) {
      staging.reset(all.space, Cascade::fixed_bytes + size * each);
      Search batch = all;
      batch.queries = queries.slice(first, std::min(size, queries.rows - first));
      if (!queries.on_device) {
        batch.queries =
            copy_to_device(all.space, batch.queries, staging.take<char>(bytes_of(batch.queries)));
      }
      batch.thresholds += all.thresholds != nullptr ? first : 0;
      batch.eligibility = all.eligibility.from_query(first);
      batch.destination = tree::from_query(all.destination, first);
      if (!uses_tree || !search_tree(batch, first_query + first)) {
        cascade.search(batch, first_query + first, staging, statistics);
      }
    }
  }

  /// Returns false if the tree left so many queries that filtering all is less work than the keys
  /// of those. A pool cannot be filled twice.
  bool search_tree(Search const& batch, std::int64_t first_query) {
    std::vector<std::int64_t> const left = tree::search_tree(built->view(), batch, {}, ordering);
    auto const count = narrow<std::int64_t>(left.size());
    if (batch.destination.k > 0 && count > 16 + batch.queries.rows / 64) {
      return false;
    }
    tree::search_rest(batch, left, first_query, staging);
    statistics.tree += batch.queries.rows - count;
    statistics.unfiltered += count;
    return true;
  }

  StoredReferences stored;
  Options options;
  bool may_use_tree;

  std::mutex turn; ///< Guards what follows.
  Cascade cascade;
  std::optional<tree::Tree> built;
  tree::Planner planner;
  Workspace staging{"Kith::Shard::staging"};
  Workspace ordering{"Kith::Shard::ordering"};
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

void Shard::lend(std::int64_t bytes) const {
  std::lock_guard const lock(state_->turn);
  state_->cascade.lend(bytes);
}

void Shard::search(ExecutionSpace const& space, Points const& queries, std::int64_t first_query,
                   NeighbourLists const& lists, Thresholds const& thresholds,
                   Eligibility const& eligibility) const {
  state_->search(state_->begin(space, queries, thresholds, eligibility,
                               {static_cast<std::int64_t>(lists.extent(1)), lists.data(), {}}),
                 first_query);
}

std::vector<Selection> Shard::search_into(ExecutionSpace const& space, Points const& queries,
                                          std::int64_t first_self, std::int64_t list_length,
                                          tree::FinalRows const& rows,
                                          Eligibility const& eligibility) const {
  Search const search =
      state_->begin(space, queries, {}, eligibility, {list_length, nullptr, {}, first_self});
  std::lock_guard const lock(state_->turn);
  if (!state_->choose_tree(search) || !queries.on_device) {
    return {{0, queries.rows}};
  }
  std::vector<Selection> runs =
      runs_of(tree::search_tree(state_->built->view(), search, rows, state_->ordering));
  state_->statistics.tree += queries.rows;
  for (Selection const& run : runs) {
    state_->statistics.tree -= run.count;
  }
  return runs;
}

WithinLists Shard::search_within(ExecutionSpace const& space, Points const& queries,
                                 std::int64_t first_query, Thresholds const& thresholds,
                                 bool skip_self, std::int64_t most,
                                 Eligibility const& eligibility) const {
  auto const search_into = [&](Pool const& pool) {
    state_->search(state_->begin(space, queries, thresholds, eligibility,
                                 {0, nullptr, pool, skip_self ? first_query : -1}),
                   first_query);
  };
  WithinLists lists;
  lists.offsets =
      uninitialised<Vector<std::int64_t>>(space, "Kith::Within::offsets", queries.rows + 1);
  auto const starts =
      uninitialised<Vector<std::int64_t>>(space, "Kith::Within::starts", queries.rows);
  Vector<std::uint64_t> const used(Kokkos::view_alloc(space, std::string("Kith::Within::used")), 1);
  std::int64_t const room =
      std::min({most, std::max(least_pool_items, pool_items_per_query * queries.rows),
                static_cast<std::int64_t>(working_memory(options()) / 4 / sizeof(Neighbour))});
  auto items = uninitialised<Vector<Neighbour>>(space, "Kith::Within::pool", room);
  Pool const pool{items.data(), room, lists.offsets.data(), starts.data(), used.data()};
  search_into(pool);
  lists.total = counts_to_offsets(space, lists.offsets);
  // Where the distance is a root of the key, a key that overflows may belong within such a radius.
  if ((queries.type == ElementType::float64 || references().type == ElementType::float64) &&
      distance_of(state_->stored.view().definition, DBL_MAX) < DBL_MAX) {
    if (Thresholds const open = opened(space, thresholds);
        open.size() > 0 &&
        search_within(space, queries, first_query, open, skip_self, 0, eligibility).total >
            lists.total) {
      throw Error(
          "the key of a pair that may be within the radius overflows float64. Rescale the data.");
    }
  }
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
