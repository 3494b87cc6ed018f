#include "core/shard.hpp"

#include "core/check_values.hpp"
#include "core/transfer.hpp"
#include "metrics/metrics.hpp"
#include "plan/memory.hpp"
#include "scan/filter.hpp"
#include "scan/ladder.hpp"
#include "select/finish.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace kith {
namespace {

/// Returns whether all lengths are usable.
template <class T>
bool measure_rows(ExecutionSpace const& space, Points const& points, double* lengths) {
  std::int64_t unusable = 0;
  Kokkos::parallel_reduce(
      "Kith::Shard::measure_rows", range(space, points.rows),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & count) {
        lengths[row] = length_of(row_of<T>(points, row));
        count += is_usable_length(lengths[row]) ? 0 : 1;
      },
      unusable);
  return unusable == 0;
}

} // namespace

struct Shard::State {
  Options options;
  Vector<char> storage; ///< Empty if the references are borrowed.
  Vector<double> lengths;
  References references;
  std::optional<PreparedReferences> prepared;

  std::mutex turn; ///< Guards what follows.
  Workspace staging{"Kith::Shard::staging"};
  Workspace workspace{"Kith::Shard::workspace"};
  Statistics statistics;
};

Shard::Shard(ExecutionSpace const& space, Points const& references, Options const& options)
    : state_(std::make_unique<State>()) {
  std::int64_t const offset = options.index_offset.value_or(0);
  if (references.columns < 1) {
    throw Error("the references have no columns.");
  }
  if (offset < 0 || offset > INT64_MAX - references.rows) {
    throw Error("the index offset " + std::to_string(offset) + " is negative or too large.");
  }
  State& state = *state_;
  state.options = options;
  state.options.filter = resolve_filter(options.filter);
  state.options.index_offset = offset;

  Points points = references;
  if (options.borrow && points.on_device && is_contiguous(points)) {
    points.row_stride = points.columns;
    points.column_stride = 1;
  } else {
    state.storage = uninitialised<Vector<char>>(space, "Kith::Shard::references", bytes_of(points));
    points = copy_to_device(space, references, state.storage.data());
  }

  bool suspect = false;
  if (is_normalised(options.metric)) {
    state.lengths = uninitialised<Vector<double>>(space, "Kith::Shard::lengths", points.rows);
    suspect = !visit(points.type, [&](auto element) {
      return measure_rows<decltype(element)>(space, points, state.lengths.data());
    });
  }
  state.references = {points, state.lengths.data(), offset, options.metric};
  if (!suspect && state.options.filter != Filter::none && points.rows > 0 &&
      points.rows <= Scramble::most_rows && points.columns <= Bounds::most_dimensions) {
    state.prepared.emplace(space, state.references, format_of(space, state.options.filter));
  }
  if (!state.prepared || state.prepared->has_wild_rows) {
    check_values(space, points, options.metric, Role::reference, offset);
  }
}

Shard::~Shard() = default;

Points const& Shard::references() const {
  return state_->references.points;
}

Options const& Shard::options() const {
  return state_->options;
}

Statistics Shard::statistics() const {
  std::lock_guard const lock(state_->turn);
  return state_->statistics;
}

void Shard::search(ExecutionSpace const& space, Points const& queries, std::int64_t first_query,
                   NeighbourLists const& lists, Thresholds const& thresholds) const {
  State& state = *state_;
  auto const k = static_cast<std::int64_t>(lists.extent(1));
  check_dimensions(references().columns, queries.columns);
  check_working_memory(state.options, queries.columns, k);

  std::lock_guard const lock(state.turn);
  std::int64_t const row_bytes = queries.on_device ? 0 : bytes_of(queries.slice(0, 1));
  std::int64_t const each = row_bytes + ladder_bytes_per_query;
  std::int64_t const size =
      std::max<std::int64_t>(batch_size(state.options, Share::staging, state.staging, queries.rows,
                                        each, ladder_fixed_bytes),
                             1);
  for (std::int64_t first = 0; first < queries.rows; first += size) {
    state.staging.reset(space, ladder_fixed_bytes + size * each);
    Points batch = queries.slice(first, std::min(size, queries.rows - first));
    if (!batch.on_device) {
      batch = copy_to_device(space, batch, state.staging.take<char>(bytes_of(batch)));
    }
    climb_ladder({space, state.options, state.references, batch,
                  thresholds.size() > 0 ? thresholds.data() + first : nullptr,
                  lists.data() + first * k, k, nullptr, &state.workspace},
                 state.prepared ? &*state.prepared : nullptr, first_query + first, state.staging,
                 state.statistics);
  }
}

} // namespace kith
