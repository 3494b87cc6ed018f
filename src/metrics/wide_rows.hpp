#pragma once

#include "base/workspace.hpp"
#include "metrics/metrics.hpp"

namespace kith {

/// Some rows of a set: `count` in a run from `first`, or those that a list names from there on.
/// A list may have gaps, which are -1.
struct Selection {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t const* list = nullptr; ///< On the device.

  KOKKOS_INLINE_FUNCTION std::int64_t operator[](std::int64_t i) const {
    return list != nullptr ? list[first + i] : first + i;
  }
  Selection slice(std::int64_t from, std::int64_t size) const { return {first + from, size, list}; }
};

/// Points in the form that keys take their queries in: float64, transformed as the metric says, and
/// with zeros to the end of the last pack.
struct WideRows {
  Pack<double>* packs = nullptr;
  RowStatistics* statistics = nullptr; ///< Null unless the metric inspects rows.
  std::int64_t count = 0;
  std::int64_t columns = 0;
  std::int64_t packs_per_row = 0;
  /// Float32 points may stay where they are instead. Then there are no packs.
  float const* narrow = nullptr;
  std::int64_t narrow_stride = 0;
  Selection narrow_rows;

  KOKKOS_INLINE_FUNCTION Pack<double>* operator[](std::int64_t i) const {
    return packs + i * packs_per_row;
  }
  KOKKOS_INLINE_FUNCTION float const* narrow_row(std::int64_t i) const {
    return narrow != nullptr ? narrow + narrow_rows[i] * narrow_stride : nullptr;
  }
  KOKKOS_INLINE_FUNCTION Row row(std::int64_t i) const {
    return narrow != nullptr ? Row{narrow_row(i), ElementType::float32, columns}
                             : Row{(*this)[i], ElementType::float64, packs_per_row * lanes};
  }
  KOKKOS_INLINE_FUNCTION bool lacks_direction(std::int64_t i) const {
    return statistics != nullptr && statistics[i].norm == 0;
  }

  /// Workspace for one row.
  static std::int64_t bytes(std::int64_t dimension) { return (round_up(dimension, lanes) + 2) * 8; }
};

/// Widens some of the points, which are on the device. What check_values() would refuse becomes
/// zero and sets `*suspect`, if that is given.
WideRows widen_rows(ExecutionSpace const& space, Points const& points, Selection const& selection,
                    Definition definition, Workspace& workspace, int* suspect = nullptr);

/// Float32 points with adjacent columns, in place and unchecked. They serve float32 references, and
/// a metric that does not inspect rows.
inline WideRows borrow_rows(Points const& points, Selection const& selection) {
  WideRows rows;
  rows.count = selection.count;
  rows.columns = points.columns;
  rows.narrow = static_cast<float const*>(points.data);
  rows.narrow_stride = points.row_stride;
  rows.narrow_rows = selection;
  return rows;
}

} // namespace kith
