#pragma once

// A walk for a ball that does not shrink, so that the order of the nodes does not matter.

#include "tree/geometry.hpp"

namespace kith::tree {

/// The level of the points, below the leaves.
inline constexpr int point_level = -1;

/// The first place in a node.
KOKKOS_FORCEINLINE_FUNCTION std::int64_t first_place(int level, std::int64_t node) {
  return node << (width_bits * (level + 1));
}

/// A bit for each child of `parent` that begins before the place `end`.
KOKKOS_FORCEINLINE_FUNCTION unsigned children_before(int level, std::int32_t parent,
                                                     std::int64_t end) {
  std::int64_t const last = (end - 1) >> (width_bits * (level + 1));
  std::int64_t const count = last + 1 - std::int64_t{parent} * width;
  return (1U << least<std::int64_t>(most<std::int64_t>(count, 0), width)) - 1;
}

/// Removes the highest of a node's bits, and returns its number.
KOKKOS_FORCEINLINE_FUNCTION int take_child(unsigned& children) {
  int const child = (same_bits<Bits>(static_cast<float>(static_cast<int>(children))) >> 23) - 127;
  children ^= 1U << child;
  return child;
}

/// Calls `open(level, parent)`, which looks at the children of `parent` on that level and returns a
/// bit for each that is to be opened in turn, the last first. For points it returns none.
template <class Open>
KOKKOS_FORCEINLINE_FUNCTION void descend(int top, std::int32_t parent, Open const& open) {
  static_assert(width == 8 && most_height < 16);
  std::uint64_t low = 0; // A byte for each level above: the children that are left.
  std::uint64_t high = 0;
  for (int level = top;; --level) {
    unsigned children = open(level, parent);
    while (children == 0) {
      if (++level > top) {
        return;
      }
      children = static_cast<unsigned>(low & 255U);
      low = low >> 8U | high << 56U;
      high >>= 8U;
      parent >>= width_bits;
    }
    parent = parent * width + take_child(children);
    high = high << 8U | low >> 56U;
    low = low << 8U | children;
  }
}

} // namespace kith::tree
