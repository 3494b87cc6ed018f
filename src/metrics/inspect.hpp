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
    found.statistics = metric.measure(row);
    double const norm = found.statistics.norm;
    // A sum is finite only if its terms are, which spares most rows a look at each value.
    bool const has_rule = metric.value_rule[0] != 0;
    if (has_rule || !is_finite(metric.inspects ? norm : sum_of(row))) {
      for (std::int64_t column = 0; column < row.size; ++column) {
        if (!is_finite(row[column]) || !metric.admits(row[column], column)) {
          found.fault = column;
          return;
        }
      }
    }
    bool const usable =
        (norm >= DBL_MIN && norm <= DBL_MAX) || (norm == 0 && metric.may_lack_direction);
    found.fault = usable ? -1 : row.size;
  });
  return found;
}

} // namespace kith
