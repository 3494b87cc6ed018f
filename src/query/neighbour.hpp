#pragma once

#include <kith/points.hpp>

#include <cmath>
#include <cstdint>

namespace kith {

/// A reference and its key. The order on these is the order of every result.
struct alignas(16) Neighbour {
  double key;
  std::int64_t index;

  /// Fills a list that has fewer than k neighbours. It sorts after every real one.
  KOKKOS_INLINE_FUNCTION static Neighbour padding() { return {HUGE_VAL, INT64_MAX}; }
};

KOKKOS_INLINE_FUNCTION bool operator<(Neighbour const& a, Neighbour const& b) {
  return a.key < b.key || (a.key == b.key && a.index < b.index);
}

/// A sorted list for each query.
using NeighbourLists = Matrix<Neighbour>;

} // namespace kith
