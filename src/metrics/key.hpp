#pragma once

#include "core/references.hpp"
#include "core/wide_rows.hpp"

namespace kith {

/// The one definition of the key, for host and device.
template <class Metric>
KITH_HOT_FUNCTION double key_of(Metric /*metric*/, WideRows const& queries, std::int64_t query,
                                References const& references, std::int64_t row, NextRow next = {}) {
  RowStatistics statistics;
  if constexpr (Metric::inspects) {
    statistics = references.statistics[row];
    if (statistics.norm == 0 || queries.lacks_direction(query)) {
      return 1;
    }
  }
  return Metric::key(Pair<Metric>{queries[query], row_of(references.points, row), statistics,
                                  references.parameters, next});
}

/// Stands for whichever definition the references have.
struct AnyMetric {};

KITH_COLD_FUNCTION double key_of(AnyMetric /*metric*/, WideRows const& queries, std::int64_t query,
                                 References const& references, std::int64_t row,
                                 NextRow next = {}) {
  double key = 0;
  dispatch(references.definition,
           [&](auto metric) { key = key_of(metric, queries, query, references, row, next); });
  return key;
}

/// Calls `function` with a first argument for key_of. The most used keys get GPU kernels of their
/// own, which need fewer registers; the others share one.
template <class Function>
void with_key(Definition definition, Function const& function) {
  if constexpr (on_gpu) {
    auto const is = [&](Metric metric) {
      return definition.number == definition_of(metric).number;
    };
    if (is(Metric::euclidean) || is(Metric::sqeuclidean)) {
      return function(metrics::SquaredEuclidean());
    }
    if (is(Metric::cosine)) {
      return function(metrics::Cosine());
    }
    if (is(Metric::inner_product)) {
      return function(metrics::InnerProduct());
    }
  }
  function(AnyMetric());
}

} // namespace kith
