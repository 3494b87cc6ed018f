#pragma once

// Batcher's odd-even networks. They have no branches and no computed addresses, so the values stay
// in registers.

#include "tree/lanes.hpp"

namespace kith::tree {

KOKKOS_FORCEINLINE_FUNCTION void put_in_order(Bits& low, Bits& high) {
  Bits const lower = least(low, high);
  high = most(low, high);
  low = lower;
}

/// Merges the two sorted halves of `Count` values.
template <int Count, int Stride = 1>
KOKKOS_FORCEINLINE_FUNCTION void merge_halves(Bits* values) {
  if constexpr (2 * Stride < Count) {
    merge_halves<Count, 2 * Stride>(values);
    merge_halves<Count, 2 * Stride>(values + Stride);
    KITH_EACH
    for (int i = Stride; i < Count - Stride; i += 2 * Stride) {
      put_in_order(values[i], values[i + Stride]);
    }
  } else {
    put_in_order(values[0], values[Stride]);
  }
}

template <int Count>
KOKKOS_FORCEINLINE_FUNCTION void sort_values(Bits* values) {
  if constexpr (Count > 1) {
    sort_values<Count / 2>(values);
    sort_values<Count / 2>(values + Count / 2);
    merge_halves<Count>(values);
  }
}

} // namespace kith::tree
