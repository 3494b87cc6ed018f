#pragma once

#include "metrics/sum.hpp"

#include <kith/options.hpp>

namespace kith {

// A key type says what a pair of coordinates adds to the sum, and what key the sum stands for.
// Where `normalised` is set, coordinates arrive divided by their row's length.

struct SquaresKey {
  static constexpr bool normalised = false;

  KOKKOS_FORCEINLINE_FUNCTION static void add(ProductSum& sum, int lane, double q, double r) {
    sum.add(lane, q - r, q - r);
  }
  KOKKOS_FORCEINLINE_FUNCTION static double key(double total) { return total; }
};

struct CosineKey : SquaresKey {
  static constexpr bool normalised = true;

  KOKKOS_FORCEINLINE_FUNCTION static double key(double total) { return 0.5 * total; }
};

struct ProductKey {
  static constexpr bool normalised = false;

  KOKKOS_FORCEINLINE_FUNCTION static void add(ProductSum& sum, int lane, double q, double r) {
    sum.add(lane, q, r);
  }
  /// Overflows of both signs give NaN. That sorts first, so that it is always reported.
  KOKKOS_FORCEINLINE_FUNCTION static double key(double total) {
    return total == total ? -total : -HUGE_VAL; // NOLINT(misc-redundant-expression)
  }
};

/// Calls `function` with the key type of a metric.
template <class Function>
decltype(auto) visit(Metric metric, Function&& function) {
  switch (metric) {
  case Metric::cosine:
    return function(CosineKey{});
  case Metric::inner_product:
    return function(ProductKey{});
  case Metric::euclidean:
  case Metric::sqeuclidean:
    break;
  }
  return function(SquaresKey{});
}

inline bool is_normalised(Metric metric) {
  return visit(metric, [](auto key) { return decltype(key)::normalised; });
}

/// The distance that a result reports for a key.
KOKKOS_INLINE_FUNCTION double distance_of(Metric metric, double key) {
  if (metric == Metric::euclidean) {
    return ::sqrt(key);
  }
  return metric == Metric::inner_product ? -key : key;
}

/// The one definition of the key, for host and device. The query is already normalised if `Key`
/// asks for that, and zeros fill its last pack. Lengths matter only to such a key.
template <class Key, class T>
KITH_HOT_FUNCTION double key_of(Pack<double> const* query, double query_length,
                                Row<T> const& reference, double reference_length) {
  if (Key::normalised && (query_length == 0 || reference_length == 0)) {
    return 1;
  }
  ProductSum sum;
  reference.for_each_pack([&](std::int64_t first, Pack<double> const& r) {
    Pack<double> const q = query[first / lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      Key::add(sum, lane, q.value[lane],
               Key::normalised ? r.value[lane] / reference_length : r.value[lane]);
    }
  });
  return Key::key(sum.total());
}

} // namespace kith
