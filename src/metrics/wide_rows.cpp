#include "metrics/wide_rows.hpp"

#include "metrics/inspect.hpp"

namespace kith {
namespace {

void convert(ExecutionSpace const& space, Points const& points, Selection const& selection,
             WideRows const& rows, int* suspect) {
  Kokkos::parallel_for(
      "Kith::WideRows::convert", range(space, rows.count * rows.packs_per_row),
      KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const row = selection[i / rows.packs_per_row];
        std::int64_t const first = i % rows.packs_per_row * lanes;
        Pack<double> pack{};
        if (row >= 0 && points.column_stride == 1) {
          pack = row_of(points, row).pack(first);
        } else if (row >= 0) {
          for (int lane = 0; lane < lanes; ++lane) {
            if (first + lane < points.columns) {
              pack.value[lane] = coordinate_of(points, row, first + lane);
            }
          }
        }
        bool finite = true;
        for (double& value : pack.value) {
          finite = finite && is_finite(value);
          value = is_finite(value) ? value : 0.0;
        }
        rows.packs[i] = pack;
        if (!finite && suspect != nullptr) {
          Kokkos::atomic_fetch_or(suspect, 1);
        }
      });
}

void transform(ExecutionSpace const& space, WideRows const& rows, Selection const& selection,
               Definition definition, int* suspect) {
  Kokkos::parallel_for(
      "Kith::WideRows::inspect", range(space, rows.count), KOKKOS_LAMBDA(std::int64_t i) {
        Inspection const found = inspect(definition, {rows[i], ElementType::float64, rows.columns});
        rows.statistics[i] = found.fault < 0 ? found.statistics : RowStatistics{0, 0};
        if (found.fault >= 0 && suspect != nullptr && selection[i] >= 0) {
          Kokkos::atomic_fetch_or(suspect, 1);
        }
      });
  Kokkos::parallel_for(
      "Kith::WideRows::transform", range(space, rows.count * rows.packs_per_row),
      KOKKOS_LAMBDA(std::int64_t i) {
        dispatch(definition, [&](auto metric) {
          transform_pack<decltype(metric)>(rows.packs[i],
                                           rows.columns - i % rows.packs_per_row * lanes,
                                           rows.statistics[i / rows.packs_per_row]);
        });
      });
}

} // namespace

WideRows widen_rows(ExecutionSpace const& space, Points const& points, Selection const& selection,
                    Definition definition, Workspace& workspace, int* suspect) {
  WideRows rows;
  rows.count = selection.count;
  rows.columns = points.columns;
  rows.packs_per_row = divide_up(points.columns, lanes);
  rows.packs = workspace.take<Pack<double>>(rows.count * rows.packs_per_row);
  convert(space, points, selection, rows, suspect);
  if (inspects_rows(definition)) {
    rows.statistics = workspace.take<RowStatistics>(rows.count);
    transform(space, rows, selection, definition, suspect);
  }
  return rows;
}

} // namespace kith
