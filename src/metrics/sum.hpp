#pragma once

#include "core/row.hpp"

namespace kith {

/// A sum of products in the order that defines every key: coordinate i goes to partial sum i mod 8
/// by one fused multiply-add, and a fixed tree adds the eight. No compiler may contract anything
/// further, because no other product is ever added.
struct ProductSum {
  double partial[lanes] = {};

  KOKKOS_FORCEINLINE_FUNCTION void add(int lane, double x, double y) {
    partial[lane] = ::fma(x, y, partial[lane]);
  }

  KOKKOS_FORCEINLINE_FUNCTION double total() const {
    return ((partial[0] + partial[4]) + (partial[2] + partial[6])) +
           ((partial[1] + partial[5]) + (partial[3] + partial[7]));
  }
};

/// The Euclidean length of a row, whose squares need not fit float64.
template <class T>
KITH_HOT_FUNCTION double length_of(Row<T> const& row) {
  auto const scaled_length = [&](double scale) {
    ProductSum sum;
    row.for_each_pack([&](std::int64_t, Pack<double> const& pack) {
      for (int lane = 0; lane < lanes; ++lane) {
        sum.add(lane, pack.value[lane] * scale, pack.value[lane] * scale);
      }
    });
    return ::sqrt(sum.total()) / scale;
  };
  double const length = scaled_length(1);
  if (length >= 0x1p-480 && length <= DBL_MAX) {
    return length;
  }
  return scaled_length(length < 1 ? 0x1p600 : 0x1p-600);
}

/// Whether dividing a row by this length gives a unit vector, or the row is zero.
KOKKOS_INLINE_FUNCTION bool is_usable_length(double length) {
  return length == 0 || (length >= DBL_MIN && length <= DBL_MAX);
}

} // namespace kith
