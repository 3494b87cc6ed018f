#pragma once

#include "base/kokkos_compat.hpp"

namespace kith {

/// Disjoint sets that any number of threads may join at once, with no lock. A parent is always
/// lower than its child, so a set's root is its lowest member whatever the order of the joins.
template <class Number>
struct UnionFind {
  /// A root is its own parent. An element with a negative one is in no set.
  Number* parents = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION bool has(Number element) const { return shared(element) >= 0; }

  /// While others join, the result may have ceased to be the root, but it is in the same set.
  KOKKOS_FORCEINLINE_FUNCTION Number find(Number element) const {
    for (Number parent = shared(element); parent != element;) {
      Number const above = shared(parent);
      if (above != parent) { // Only roots are swapped, and any ancestor will do for the others.
        shared(element) = above;
      }
      element = parent;
      parent = above;
    }
    return element;
  }

  /// Returns as find() does.
  KOKKOS_FORCEINLINE_FUNCTION Number join(Number one, Number other) const {
    for (;;) {
      one = find(one);
      other = find(other);
      Number const low = one < other ? one : other;
      Number const high = one < other ? other : one;
      if (low == high || Kokkos::atomic_compare_exchange(parents + high, high, low) == high) {
        return low;
      }
    }
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION Number volatile& shared(Number element) const {
    return parents[element];
  }
};

} // namespace kith
