#include "core/wide_rows.hpp"

#include "metrics/metrics.hpp"

namespace kith {
namespace {

template <class T>
void convert(ExecutionSpace const& space, Points const& points, Selection const& selection,
             WideRows const& rows, int* suspect) {
  Kokkos::parallel_for(
      "Kith::WideRows::convert", range(space, rows.count * rows.packs_per_row),
      KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const row = selection[i / rows.packs_per_row];
        std::int64_t const first = i % rows.packs_per_row * lanes;
        Pack<double> pack;
        bool finite = true;
        for (int lane = 0; lane < lanes; ++lane) {
          double const value =
              first + lane < points.columns ? widen(element_of<T>(points, row, first + lane)) : 0.0;
          finite = finite && is_finite(value);
          pack.value[lane] = is_finite(value) ? value : 0.0;
        }
        rows.packs[i] = pack;
        if (!finite && suspect != nullptr) {
          Kokkos::atomic_fetch_or(suspect, 1);
        }
      });
}

void normalise(ExecutionSpace const& space, WideRows const& rows, int* suspect) {
  Kokkos::parallel_for(
      "Kith::WideRows::measure", range(space, rows.count), KOKKOS_LAMBDA(std::int64_t i) {
        double const length = length_of(rows.row(i));
        rows.lengths[i] = is_usable_length(length) ? length : 0.0;
        if (!is_usable_length(length) && suspect != nullptr) {
          Kokkos::atomic_fetch_or(suspect, 1);
        }
      });
  Kokkos::parallel_for(
      "Kith::WideRows::normalise", range(space, rows.count * rows.packs_per_row),
      KOKKOS_LAMBDA(std::int64_t i) {
        double const length = rows.lengths[i / rows.packs_per_row];
        for (double& value : rows.packs[i].value) {
          value = length > 0 ? value / length : 0.0;
        }
      });
}

} // namespace

WideRows widen_rows(ExecutionSpace const& space, Points const& points, Selection const& selection,
                    Metric metric, Workspace& workspace, int* suspect) {
  WideRows rows;
  rows.count = selection.count;
  rows.packs_per_row = divide_up(points.columns, lanes);
  rows.packs = workspace.take<Pack<double>>(rows.count * rows.packs_per_row);
  visit(points.type,
        [&](auto element) { convert<decltype(element)>(space, points, selection, rows, suspect); });
  if (is_normalised(metric)) {
    rows.lengths = workspace.take<double>(rows.count);
    normalise(space, rows, suspect);
  }
  return rows;
}

} // namespace kith
