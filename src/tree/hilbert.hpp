#pragma once

#include "tree/lanes.hpp"

namespace kith::tree {

/// Gives each bin of a packet its place on a Hilbert curve, by Skilling's method (AIP Conf. Proc.
/// 707, 381). A bin has `levels` bits for each axis, at most 32 in all. The bins are overwritten.
template <int Axes>
KOKKOS_FORCEINLINE_FUNCTION void hilbert_codes(std::uint32_t (&bins)[Axes][packet_size], int axes,
                                               int levels, std::uint32_t (&codes)[packet_size]) {
  KITH_EACH_LANE
  for (std::uint32_t& code : codes) {
    code = 0;
  }
  for (int level = levels - 1; level >= 0; --level) {
    std::uint32_t const below = (1U << level) - 1;
    KITH_EACH
    for (int axis = 0; axis < Axes; ++axis) {
      if (axis < axes) {
        // Each bit reflects the first axis of what lies below it, or exchanges it with its own.
        KITH_EACH_LANE
        for (int lane = 0; lane < packet_size; ++lane) {
          std::uint32_t const bit = (bins[axis][lane] >> level) & 1U;
          std::uint32_t const exchanged = (bins[0][lane] ^ bins[axis][lane]) & below & (bit - 1);
          bins[axis][lane] ^= exchanged;
          bins[0][lane] ^= exchanged | (below & (0 - bit));
          codes[lane] = 2 * codes[lane] + (bit ^ (codes[lane] & 1U));
        }
      }
    }
  }
}

} // namespace kith::tree
