#include "metrics/references.hpp"

#include "base/transfer.hpp"
#include "metrics/check_values.hpp"

#include <vector>

namespace kith {

StoredReferences::StoredReferences(ExecutionSpace const& space, Points const& points,
                                   Options const& options) {
  view_.index_offset = options.index_offset.value_or(0);
  view_.definition = definition_of(options, points.type, points.columns);

  if (options.borrow && points.on_device && is_contiguous(points)) {
    view_.points = points;
    view_.points.row_stride = points.columns;
    view_.points.column_stride = 1;
  } else {
    points_ = uninitialised<Vector<char>>(space, "Kith::References::points", bytes_of(points));
    view_.points = copy_to_device(space, points, points_.data());
  }

  if (!options.box.empty()) {
    std::vector<double> sides = options.box;
    sides.resize(static_cast<std::size_t>(points.columns), sides.front());
    sides.resize(static_cast<std::size_t>(round_up(points.columns, lanes)), 0);
    box_ = upload(space, "Kith::References::box", sides);
  }
  view_.parameters = {points.columns, options.p,
                      reinterpret_cast<Pack<double> const*>(box_.data())};

  if (inspects_rows(view_.definition)) {
    statistics_ =
        uninitialised<Vector<RowStatistics>>(space, "Kith::References::statistics", points.rows);
    view_.statistics = statistics_.data();
    check_values(space, view_.points, view_.definition, Role::reference, view_.index_offset,
                 statistics_.data());
  }
}

} // namespace kith
