#pragma once

// A thread's own heap of neighbours, with the worst on top.

#include "query/neighbour.hpp"

namespace kith::tree {

/// Puts a neighbour in the heap's place `hole`, or as far below as it belongs.
KOKKOS_INLINE_FUNCTION void sift_down(Neighbour* heap, std::int64_t size, std::int64_t hole,
                                      Neighbour const neighbour) {
  for (std::int64_t child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
    child += child + 1 < size && heap[child] < heap[child + 1] ? 1 : 0;
    if (!(neighbour < heap[child])) {
      break;
    }
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = neighbour;
}

KOKKOS_INLINE_FUNCTION void make_heap(Neighbour* items, std::int64_t size) {
  for (std::int64_t i = size / 2 - 1; i >= 0; --i) {
    sift_down(items, size, i, items[i]);
  }
}

KOKKOS_INLINE_FUNCTION void heap_sort(Neighbour* items, std::int64_t size) {
  make_heap(items, size);
  while (--size > 0) {
    Neighbour const last = items[size];
    items[size] = items[0];
    sift_down(items, size, 0, last);
  }
}

} // namespace kith::tree
