#pragma once

#include "core/half.hpp"

#include <cfloat>
#include <cstdint>

namespace kith {

/// Coordinates are handled this many at a time. It is also the number of partial sums in a key.
inline constexpr int lanes = 8;

/// Values that move to and from memory in as few accesses as possible.
template <class T>
struct alignas(lanes * sizeof(T) < 16 ? lanes * sizeof(T) : 16) Pack {
  T value[lanes];
};

KOKKOS_INLINE_FUNCTION bool is_finite(double value) {
  return ::fabs(value) <= DBL_MAX;
}

/// One point's coordinates, contiguous.
template <class T>
struct Row {
  T const* data;
  std::int64_t size;

  /// Calls `function(first, values)` for each group of coordinates, in order. Zeros fill the last.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pack(Function const& function) const {
    std::int64_t first = 0;
#ifdef KITH_COMPILING_FOR_GPU
    if (reinterpret_cast<std::uintptr_t>(data) % alignof(Pack<T>) == 0) {
      KITH_UNROLL_LOADS
      for (; first + lanes <= size; first += lanes) {
        Pack<T> const stored = *reinterpret_cast<Pack<T> const*>(data + first);
        function(first, widen_pack(stored.value, lanes));
      }
    }
#endif
    for (; first + lanes <= size; first += lanes) {
      function(first, widen_pack(data + first, lanes));
    }
    if (first < size) {
      function(first, widen_pack(data + first, size - first));
    }
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static Pack<double> widen_pack(T const* from, std::int64_t count) {
    Pack<double> pack;
    for (int lane = 0; lane < lanes; ++lane) {
      pack.value[lane] = lane < count ? widen(from[lane]) : 0.0;
    }
    return pack;
  }
};

/// A row of points whose columns are adjacent.
template <class T>
KOKKOS_INLINE_FUNCTION Row<T> row_of(Points const& points, std::int64_t row) {
  return {static_cast<T const*>(points.data) + row * points.row_stride, points.columns};
}

/// An element of points with any strides.
template <class T>
KOKKOS_INLINE_FUNCTION T const& element_of(Points const& points, std::int64_t row,
                                           std::int64_t column) {
  return static_cast<T const*>(
      points.data)[row * points.row_stride + column * points.column_stride];
}

} // namespace kith
