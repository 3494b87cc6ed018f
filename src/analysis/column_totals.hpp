#pragma once

#include <kith/points.hpp>
#include <kith/result.hpp>

#include <cstdint>
#include <vector>

namespace kith {

/// Column statistics in a form that does not depend on how the rows are divided. Totals of two
/// sets of rows combine element by element: by minimum, by maximum, and by adding the integers.
struct ColumnTotals {
  std::int64_t count = 0;
  std::vector<double> minimum;
  std::vector<double> maximum;
  std::vector<std::int64_t> digits; ///< Each column's exact sum, in fixed point.

  explicit ColumnTotals(std::int64_t columns);

  /// Takes in more rows, by a reduction on the device.
  /// Throws BadValue, with `first_row` added to the row, for the first that is not finite.
  void add(ExecutionSpace const& space, Points const& points, std::int64_t first_row = 0);

  Summary summary() const;
};

} // namespace kith
