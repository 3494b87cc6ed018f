#pragma once

#include "core/row.hpp"
#include "core/workspace.hpp"

#include <kith/options.hpp>

namespace kith {

/// Some rows of a set: `count` in a run from `first`, or those that a list names from there on.
struct Selection {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t const* list = nullptr; ///< On the device.

  KOKKOS_INLINE_FUNCTION std::int64_t operator[](std::int64_t i) const {
    return list != nullptr ? list[first + i] : first + i;
  }
  Selection slice(std::int64_t from, std::int64_t size) const { return {first + from, size, list}; }
};

/// Points in the form that keys take their queries in: float64, in whole packs, and of length one
/// or zero if the metric normalises.
struct WideRows {
  Pack<double>* packs = nullptr;
  double* lengths = nullptr; ///< Before normalising; null if the metric does not.
  std::int64_t count = 0;
  std::int64_t packs_per_row = 0;

  KOKKOS_INLINE_FUNCTION Pack<double>* operator[](std::int64_t i) const {
    return packs + i * packs_per_row;
  }
  KOKKOS_INLINE_FUNCTION Row<double> row(std::int64_t i) const {
    return {reinterpret_cast<double const*>((*this)[i]), packs_per_row * lanes};
  }
  KOKKOS_INLINE_FUNCTION double length(std::int64_t i) const {
    return lengths != nullptr ? lengths[i] : 1;
  }

  /// Workspace for one row.
  static std::int64_t bytes(std::int64_t dimension) { return (round_up(dimension, lanes) + 1) * 8; }
};

/// Widens some of the points, which are on the device. A value that check_values() would refuse
/// becomes zero and sets `*suspect`, if that is given.
WideRows widen_rows(ExecutionSpace const& space, Points const& points, Selection const& selection,
                    Metric metric, Workspace& workspace, int* suspect = nullptr);

} // namespace kith
