#pragma once

#include "base/kokkos_compat.hpp"

namespace kith::regions {

/// A number that looks random. It spreads the points that lie on a split over both sides.
KOKKOS_INLINE_FUNCTION std::uint32_t lot_of(std::int64_t number) {
  std::uint64_t bits = (static_cast<std::uint64_t>(number) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 32U) * 0xd6e8feb86659fd93U;
  return static_cast<std::uint32_t>(bits >> 32U);
}

/// A node of the binary tree whose leaves are the ranks. Its first child is the next node.
struct Split {
  int first_rank = 0;
  int ranks = 1;
  int axis = 0;
  float value = 0;
  std::uint32_t lot = 0;

  KOKKOS_INLINE_FUNCTION int nodes() const { return 2 * ranks - 1; }
  /// How many nodes further the child is that a point belongs to.
  KOKKOS_INLINE_FUNCTION int step_for(float coordinate, std::uint32_t its_lot) const {
    bool const below = coordinate == value ? its_lot < lot : coordinate < value;
    return below ? 1 : step_to_second();
  }
  KOKKOS_INLINE_FUNCTION int step_to_second() const { return ranks / 2 * 2; }
};

/// Bisects a sample of positions, again and again, so that each rank gets as much of it.
std::vector<Split> choose_splits(std::vector<float> const& positions, int axes, int ranks);

} // namespace kith::regions
