#pragma once

#include "tree/network.hpp"

namespace kith::tree {

/// For each query of a packet, the least estimates so far, in order. The lowest bits of each give
/// way to a tag that says whose it is, so that one instruction moves both.
template <int Blocks>
struct Shortlist {
  static constexpr int slots = Blocks * width;
  using Block = Bits[width][packet_size];

  /// The list ends at the last slot, so that the slots which set a limit have fixed addresses.
  alignas(on_gpu ? 4 : 64) Bits tagged[slots][packet_size];
  int first_block;
  int last_wanted; ///< The slot, within the last block, of the k-th or else the first.

  /// Two spare slots are enough to prove nearly every list that has no ties.
  static constexpr std::int64_t blocks_for(std::int64_t k) { return (k + 1) / width + 1; }

  KOKKOS_FORCEINLINE_FUNCTION explicit Shortlist(int k)
      : first_block(Blocks - 1 - (k + 1) / width),
        last_wanted(most(k - 1 - (k + 1) / width * width, 0)) {
    KITH_UNROLL
    for (int slot = on_gpu ? 0 : first_block * width; slot < slots; ++slot) {
      KITH_EACH_LANE
      for (Bits& entry : tagged[slot]) {
        entry = infinite;
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void insert(Block& entries) {
    KITH_EACH_LANE
    for (int lane = 0; lane < packet_size; ++lane) {
      Bits values[width];
      KITH_EACH
      for (int i = 0; i < width; ++i) {
        values[i] = entries[i][lane];
      }
      sort_values<width>(values);
      KITH_EACH
      for (int i = 0; i < width; ++i) {
        entries[i][lane] = values[i];
      }
    }
    KITH_UNROLL
    for (int block = on_gpu ? 0 : first_block; block < Blocks; ++block) {
      if (!on_gpu || (block >= first_block && entries[0][0] < tagged[(block + 1) * width - 1][0])) {
        exchange(block * width, entries);
      }
    }
  }

  /// No less than the k-th entry.
  KOKKOS_FORCEINLINE_FUNCTION Bits wanted(int lane) const {
    if constexpr (!on_gpu) {
      return tagged[slots - width + last_wanted][lane];
    } else {
      Bits entry = 0;
      KITH_EACH
      for (int i = 0; i < width - 2; ++i) {
        entry = most(entry, i <= last_wanted ? tagged[slots - width + i][lane] : 0);
      }
      return entry;
    }
  }

private:
  /// Leaves the lesser half in the block from `first` on, and the greater in `entries`.
  KOKKOS_FORCEINLINE_FUNCTION void exchange(int first, Block& entries) {
    KITH_EACH_LANE
    for (int lane = 0; lane < packet_size; ++lane) {
      Bits values[2 * width];
      KITH_EACH
      for (int i = 0; i < width; ++i) {
        values[i] = tagged[first + i][lane];
        values[width + i] = entries[i][lane];
      }
      merge_halves<2 * width>(values);
      KITH_EACH
      for (int i = 0; i < width; ++i) {
        tagged[first + i][lane] = values[i];
        entries[i][lane] = values[width + i];
      }
    }
  }
};

} // namespace kith::tree
