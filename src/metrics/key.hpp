#pragma once

#include "metrics/references.hpp"
#include "metrics/shared_pair.hpp"
#include "metrics/wide_rows.hpp"

namespace kith {

/// The one definition of the key, for host and device. `as` gives a Pair the form to take it in.
template <class Metric, class As>
KOKKOS_FORCEINLINE_FUNCTION double key_as(As const& as, WideRows const& queries, std::int64_t query,
                                          References const& references, std::int64_t row,
                                          NextRow next) {
  RowStatistics statistics;
  if constexpr (Metric::inspects) {
    statistics = references.statistics[row];
    if (statistics.norm == 0 || queries.lacks_direction(query)) {
      return 1;
    }
  }
  return Metric::key(
      as(Pair<Metric>{queries[query], queries.narrow_row(query), row_of(references.points, row),
                      statistics, references.parameters, next}));
}

template <class Metric>
KITH_HOT_FUNCTION double key_of(Metric /*metric*/, WideRows const& queries, std::int64_t query,
                                References const& references, std::int64_t row, NextRow next = {}) {
  return key_as<Metric>([](Pair<Metric> const& pair) { return pair; }, queries, query, references,
                        row, next);
}

/// The same by eight adjacent threads of a GPU, of which this is number `lane`. Each gets the key.
template <class Metric>
KOKKOS_FORCEINLINE_FUNCTION double shared_key_of(int lane, WideRows const& queries,
                                                 std::int64_t query, References const& references,
                                                 std::int64_t row) {
  return key_as<Metric>(
      [lane](Pair<Metric> const& pair) {
        return SharedPair<Metric>{pair, lane};
      },
      queries, query, references, row, {});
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
    if (is(Metric::cosine) || is(Metric::correlation)) { // They differ only in the statistics.
      return function(metrics::Cosine());
    }
    if (is(Metric::inner_product)) {
      return function(metrics::InnerProduct());
    }
  }
  function(AnyMetric());
}

} // namespace kith
