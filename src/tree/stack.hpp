#pragma once

#include "tree/tree.hpp"

namespace kith::tree {

/// The estimates of a node's children in order, each with the child's number in its lowest bits.
struct alignas(16) Children {
  Bits tagged[width];
};

/// The children that a walk has opened on each level. It is no member of Walk, because a GPU keeps
/// in memory all of an object that has such an array.
class WalkStack {
public:
  KOKKOS_FORCEINLINE_FUNCTION void put(int level, Children const& children) {
#ifdef KITH_COMPILING_FOR_GPU
    if (level < shared_levels) {
      KITH_EACH
      for (int i = 0; i < width; ++i) {
        shared(level, i) = children.tagged[i];
      }
      return;
    }
#endif
    levels_[level] = children;
  }

  KOKKOS_FORCEINLINE_FUNCTION Bits get(int level, int i) const {
#ifdef KITH_COMPILING_FOR_GPU
    if (level < shared_levels) {
      return shared(level, i);
    }
#endif
    return levels_[level].tagged[i];
  }

private:
#ifdef KITH_COMPILING_FOR_GPU
  // Threads write the low levels at different times, which a GPU's cache of local memory takes
  // badly. Kokkos gives shared memory only to teams, which would serve no other purpose here.
  static constexpr int shared_levels = 4;

  __device__ static Bits& shared(int level, int i) {
    __shared__ Bits entries[shared_levels * width][most_threads];
    return entries[level * width + i][threadIdx.y * blockDim.x + threadIdx.x];
  }
#endif

  Children levels_[most_height];
};

} // namespace kith::tree
