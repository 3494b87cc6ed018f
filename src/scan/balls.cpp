#include "scan/balls.hpp"

#include <algorithm>

namespace kith {
namespace {

/// Rows are widened this many bytes at a time, so that on a CPU they stay in the cache.
constexpr std::int64_t batch_bytes = on_gpu ? 128 << 20 : 2 << 20;

struct Assign {
  WideRows rows;
  Selection selection;
  Pack<double> const* centres;
  double const* radii;
  int balls;
  double key_factor;
  double most_reach;
  double const* radius_keys; ///< Null unless these are the queries of a radius search.
  std::int16_t* assignments;
  double* reaches;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const;
};

KITH_HOT_FUNCTION void assign(Assign const& work, std::int64_t i) {
  work.assignments[i] = Balls::none;
  for (int ball = 0; ball < work.balls; ++ball) {
    double const radius = work.radii[ball];
    Pack<double> const* const centre = work.centres + ball * work.rows.packs_per_row;
    double squares = 0;
    for (std::int64_t pack = 0; pack < work.rows.packs_per_row && squares < radius * radius;
         ++pack) {
      ProductSum sum;
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        double const difference = work.rows[i][pack].value[lane] - centre[pack].value[lane];
        sum.add(lane, difference, difference);
      }
      squares += sum.total();
    }
    if (!(squares < radius * radius)) {
      continue;
    }
    if (work.reaches != nullptr) {
      double const room = radius * (1 - cluster_margin) - ::sqrt(squares);
      double const reach = ::fmin(work.key_factor * room * room, work.most_reach);
      work.reaches[work.selection[i]] = reach;
      if (room < radius * cluster_margin ||
          (work.radius_keys != nullptr && work.radius_keys[work.selection[i]] > reach)) {
        return;
      }
    }
    work.assignments[i] = static_cast<std::int16_t>(ball);
    return;
  }
}

KOKKOS_FUNCTION void Assign::operator()(std::int64_t i) const {
  assign(*this, i);
}

} // namespace

Balls::Balls(ExecutionSpace const& space, std::vector<Cluster> const& clusters) {
  std::vector<double> centres;
  std::vector<double> radii;
  for (Cluster const& cluster : clusters) {
    columns_ = static_cast<std::int64_t>(cluster.centre.size());
    centres.insert(centres.end(), cluster.centre.begin(), cluster.centre.end());
    radii.push_back(cluster.radius);
  }
  centres_ = upload(space, "Kith::Balls::centres", centres);
  radii_ = upload(space, "Kith::Balls::radii", radii);
}

std::vector<std::int16_t> Balls::assignments_of(Search const& search, Points const& points,
                                                Selection const& selection, double* reaches) const {
  Definition const definition = search.references.definition;
  Workspace& workspace = *search.workspace;
  std::int64_t const each = WideRows::bytes(points.columns) + 2;
  std::int64_t const fixed = 3 * Workspace::alignment;
  std::int64_t const size = std::max<std::int64_t>(
      batch_size(search.working_memory, Eighths::scan, workspace,
                 std::min(selection.count, divide_up(batch_bytes, each)), each, fixed),
      1);
  std::vector<std::int16_t> assignments;
  for (std::int64_t first = 0; first < selection.count; first += size) {
    Selection const batch = selection.slice(first, std::min(size, selection.count - first));
    workspace.reset(search.space, fixed + size * each);
    Assign const work{
        widen_rows(search.space, points, batch, definition, workspace), batch,
        reinterpret_cast<Pack<double> const*>(centres_.data()), radii_.data(),
        static_cast<int>(radii_.size()),
        visit(definition, [](auto metric) { return metric.key_factor; }),
        // A row with no direction is at key 1, whatever ball its zeros lie in.
        visit(definition, [](auto metric) { return metric.may_lack_direction ? 0.99 : HUGE_VAL; }),
        search.destination.is_nearest() ? nullptr : search.queries.thresholds,
        workspace.take<std::int16_t>(batch.count), reaches};
    Kokkos::parallel_for("Kith::Balls::assignments", range(search.space, batch.count), work);
    std::vector<std::int16_t> const found = fetch(search.space, work.assignments, batch.count);
    assignments.insert(assignments.end(), found.begin(), found.end());
  }
  return assignments;
}

} // namespace kith
