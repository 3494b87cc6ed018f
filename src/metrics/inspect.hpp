#pragma once

#include "metrics/metrics.hpp"

namespace kith {

struct Inspection {
  RowStatistics statistics;
  /// The first column that cannot be searched; the row's size if the row as a whole; else -1.
  std::int64_t fault = -1;
};

KITH_COLD_FUNCTION Inspection inspect(Definition definition, Row const& row) {
  Inspection found;
  dispatch(definition, [&](auto metric) {
    // A metric that measures rows finds values that are not finite that way, in the same pass.
    bool const screened = metric.may_lack_direction;
    if (screened) {
      found.statistics = metric.measure(row);
      if (found.statistics.norm >= DBL_MIN && found.statistics.norm <= DBL_MAX) {
        return;
      }
    }
    for (std::int64_t column = 0; column < row.size; ++column) {
      if (!is_finite(row[column]) || !metric.admits(row[column], column)) {
        found.fault = column;
        return;
      }
    }
    if (!screened) {
      found.statistics = metric.measure(row);
    }
    double const norm = found.statistics.norm;
    bool const usable = (norm >= DBL_MIN && norm <= DBL_MAX) || (norm == 0 && screened);
    found.fault = usable ? -1 : row.size;
  });
  return found;
}

} // namespace kith
