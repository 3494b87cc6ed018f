#include "scan/balls.hpp"

#include "base/narrow.hpp"
#include "base/sort.hpp"

#include <algorithm>

namespace kith {
namespace {

/// Queries are widened this many bytes at a time, so that on a CPU they stay in the cache.
constexpr std::int64_t batch_bytes = on_gpu ? 128 << 20 : 2 << 20;

struct Placing {
  int ball; ///< The number of balls if it is in none.
  double distance;
};

/// Finds the ball of a reference, or if there are `queries` of one of them.
struct Locator {
  References references;
  WideRows queries;
  Pack<double> const* centres;
  double const* radii;
  int balls;
  std::int64_t packs;

  KOKKOS_FORCEINLINE_FUNCTION Pack<double> pack(std::int64_t row, std::int64_t i) const {
    return queries.packs != nullptr ? queries[row][i] : references.embedded(row, i * lanes);
  }

  KOKKOS_FORCEINLINE_FUNCTION double squares(Pack<double> const& values, int ball,
                                             std::int64_t i) const {
    Pack<double> const centre = centres[ball * packs + i];
    ProductSum sum;
    KITH_LANES
    for (int lane = 0; lane < lanes; ++lane) {
      double const difference = values.value[lane] - centre.value[lane];
      sum.add(lane, difference, difference);
    }
    return sum.total();
  }
};

/// Balls are disjoint, and the first few columns mostly tell which one it is.
KITH_HOT_FUNCTION Placing locate(Locator const& in, std::int64_t row) {
  Pack<double> const head = in.pack(row, 0);
  int likeliest = 0;
  double least = HUGE_VAL;
  for (int ball = 0; ball < in.balls; ++ball) {
    double const squares = in.squares(head, ball, 0);
    likeliest = squares < least ? ball : likeliest;
    least = squares < least ? squares : least;
  }
  for (int turn = 0; turn < in.balls; ++turn) {
    int const ball = turn == 0 ? likeliest : turn == likeliest ? 0 : turn;
    double const most = in.radii[ball] * in.radii[ball];
    double squares = 0;
    for (std::int64_t i = 0; i < in.packs && squares < most; ++i) {
      squares += in.squares(in.pack(row, i), ball, i);
    }
    if (squares < most) {
      return {ball, ::sqrt(squares)};
    }
  }
  return {in.balls, 0};
}

Locator locator_of(References const& references, WideRows const& queries,
                   Vector<double> const& centres, Vector<double> const& radii) {
  return {references,
          queries,
          reinterpret_cast<Pack<double> const*>(centres.data()),
          radii.data(),
          narrow<int>(radii.size()),
          divide_up(references.points.columns, lanes)};
}

void sort_rows(ExecutionSpace const& space, Locator const& in, Vector<std::int64_t> const& order,
               Vector<std::int64_t> const& starts) {
  std::int64_t const rows = in.references.points.rows;
  Workspace sorting("Kith::Balls::sorting");
  sorting.reset(space, sorting_bytes(rows) - rows * std::int64_t{sizeof(Item)});
  auto* items = reinterpret_cast<Item*>(order.data());
  auto* spare = sorting.take<Item>(rows);
  Kokkos::parallel_for(
      "Kith::Balls::locate", range(space, rows), KOKKOS_LAMBDA(std::int64_t row) {
        items[row] = (static_cast<Item>(locate(in, row).ball) << 32U) + static_cast<Item>(row);
      });
  sort_by_code(space, items, spare, rows, sorting.take<char>(sort_scratch_bytes(rows)),
               std::ilogb(in.balls) + 1);
  Kokkos::parallel_for(
      "Kith::Balls::starts", range(space, in.balls + 1), KOKKOS_LAMBDA(std::int64_t ball) {
        starts[ball] = partition_point(
            rows, [&](std::int64_t i) { return items[i] >> 32U < static_cast<Item>(ball); });
      });
  Kokkos::parallel_for(
      "Kith::Balls::order", range(space, rows),
      KOKKOS_LAMBDA(std::int64_t i) { order[i] = static_cast<std::uint32_t>(items[i]); });
  space.fence();
}

struct Assign {
  Locator in;
  Selection selection;
  std::int64_t const* starts;
  double key_factor;
  double most_reach;
  double const* radius_keys; ///< Null unless it is a radius search.
  std::int64_t* firsts;
  std::int64_t* counts;
  double* reaches; ///< Negative for a query with no subset.

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    std::int64_t const query = selection[i];
    firsts[query] = -1;
    counts[query] = 0;
    reaches[query] = -1;
    Placing const placing = locate(in, i);
    if (placing.ball == in.balls) {
      return;
    }
    double const radius = in.radii[placing.ball];
    double const room = radius * (1 - cluster_margin) - placing.distance;
    double const reach = ::fmin(key_factor * room * room, most_reach);
    std::int64_t const count = starts[placing.ball + 1] - starts[placing.ball];
    if (room >= radius * cluster_margin && count > 0 &&
        (radius_keys == nullptr || radius_keys[query] <= reach)) {
      firsts[query] = starts[placing.ball];
      counts[query] = count;
      reaches[query] = reach;
    }
  }
};

} // namespace

bool Balls::suit(References const& references, std::int64_t spare_bytes, std::int64_t room) {
  std::int64_t const rows = references.points.rows;
  return visit(references.definition,
               [](auto metric) {
                 return metric.form == Form::squares && metric.added_dimensions == 0;
               }) &&
         rows <= INT32_MAX && 8 * rows <= spare_bytes && sorting_bytes(rows) <= room;
}

Balls::Balls(ExecutionSpace const& space, References const& references,
             std::vector<Cluster> const& clusters)
    : order_(
          uninitialised<Vector<std::int64_t>>(space, "Kith::Balls::order", references.points.rows)),
      starts_(
          uninitialised<Vector<std::int64_t>>(space, "Kith::Balls::starts", clusters.size() + 1)) {
  std::vector<double> centres;
  std::vector<double> radii;
  for (Cluster const& cluster : clusters) {
    centres.insert(centres.end(), cluster.centre.begin(), cluster.centre.end());
    radii.push_back(cluster.radius);
  }
  centres_ = upload(space, "Kith::Balls::centres", centres);
  radii_ = upload(space, "Kith::Balls::radii", radii);
  sort_rows(space, locator_of(references, {}, centres_, radii_), order_, starts_);
  auto const starts = fetch(space, starts_.data(), narrow<std::int64_t>(starts_.size()));
  for (std::size_t ball = 0; ball < clusters.size(); ++ball) {
    places_.push_back({starts[ball], starts[ball + 1] - starts[ball]});
  }
}

Subsets Balls::assign(Search const& search, Selection const& selection, std::int64_t* storage,
                      RoundStatus* status) const {
  Definition const definition = search.references.definition;
  Points const& points = search.queries.points;
  Workspace& workspace = *search.workspace;
  std::int64_t const each = WideRows::bytes(points.columns);
  std::int64_t const fixed = 2 * Workspace::alignment;
  std::int64_t const size = std::max<std::int64_t>(
      batch_size(search.working_memory, Eighths::scan, workspace,
                 std::min(selection.count, divide_up(batch_bytes, each)), each, fixed),
      1);
  for (std::int64_t first = 0; first < selection.count; first += size) {
    Selection const batch = selection.slice(first, std::min(size, selection.count - first));
    workspace.reset(search.space, fixed + size * each);
    WideRows const rows =
        widen_rows(search.space, points, batch, definition, workspace, &status->suspect);
    Assign const work{
        locator_of(search.references, rows, centres_, radii_), batch, starts_.data(),
        visit(definition, [](auto metric) { return metric.key_factor; }),
        // A row with no direction is at key 1, whatever ball its zeros lie in.
        visit(definition, [](auto metric) { return metric.may_lack_direction ? 0.99 : HUGE_VAL; }),
        search.destination.is_nearest() ? nullptr : search.queries.thresholds,
        storage + points.rows, storage + 2 * points.rows, reinterpret_cast<double*>(storage)};
    Kokkos::parallel_for("Kith::Balls::assign", range(search.space, batch.count), work);
  }
  return {order_.data(), rows(), storage + points.rows, storage + 2 * points.rows,
          !search.eligibility.restricts()};
}

void Balls::prove(Search const& search, Selection const& selection, std::int64_t const* storage,
                  Unproved const& unproved) {
  auto const* const reaches = reinterpret_cast<double const*>(storage);
  BatchThresholds const thresholds{search.queries.thresholds, selection};
  Destination const to = search.destination;
  Kokkos::parallel_for(
      "Kith::Balls::prove", range(search.space, selection.count), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const query = selection[i];
        double const last_key =
            to.is_nearest() ? to.lists[(query + 1) * to.length - 1].key : HUGE_VAL;
        if (reaches[query] < 0 || ::fmin(last_key, thresholds[i]) > reaches[query]) {
          unproved.queries[Kokkos::atomic_fetch_add(&unproved.status->unproved, 1U)] = query;
        }
      });
}

} // namespace kith
