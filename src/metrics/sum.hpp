#pragma once

#include "base/row.hpp"

namespace kith {

/// A sum of products in the order that defines every key: coordinate i goes to partial sum i mod 8
/// by one fused multiply-add, and a fixed tree adds the eight. No compiler may contract anything
/// further, because no other product is ever added.
struct ProductSum {
  double partial[lanes] = {};

  KOKKOS_FORCEINLINE_FUNCTION void add(int lane, double x, double y) {
    partial[lane] = ::fma(x, y, partial[lane]);
  }
  KOKKOS_FORCEINLINE_FUNCTION void add(int lane, double x) { partial[lane] += x; }

  KOKKOS_FORCEINLINE_FUNCTION double total() const {
    return ((partial[0] + partial[4]) + (partial[2] + partial[6])) +
           ((partial[1] + partial[5]) + (partial[3] + partial[7]));
  }
};

/// Calls `function(lane, value - shift)` for each coordinate, and with 0 to the end of the pack.
template <class Function>
KOKKOS_FORCEINLINE_FUNCTION void for_each_shifted(Row const& row, double shift,
                                                  Function const& function) {
  row.for_each_pack([&](std::int64_t first, Pack<double> const& pack) {
    KITH_LANES
    for (int lane = 0; lane < lanes; ++lane) {
      function(lane, first + lane < row.size ? pack.value[lane] - shift : 0.0);
    }
  });
}

/// The sum of a row's coordinates, each less `shift`.
KITH_HOT_FUNCTION double sum_of(Row const& row, double shift = 0) {
  ProductSum sum;
  for_each_shifted(row, shift, [&](int lane, double value) { sum.add(lane, value); });
  return sum.total();
}

/// The Euclidean length of a row less `shift`. Its squares need not fit float64.
KITH_HOT_FUNCTION double length_of(Row const& row, double shift = 0) {
  for (double scale = 1;;) {
    ProductSum sum;
    for_each_shifted(row, shift,
                     [&](int lane, double value) { sum.add(lane, value * scale, value * scale); });
    double const length = ::sqrt(sum.total()) / scale;
    if (scale != 1 || (length >= 0x1p-480 && length <= DBL_MAX)) {
      return length;
    }
    scale = length < 1 ? 0x1p600 : 0x1p-600;
  }
}

} // namespace kith
