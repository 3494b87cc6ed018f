#pragma once

#include "base/small_team.hpp"
#include "query/neighbour.hpp"

namespace kith {

/// As TopK, for a SmallTeam and a small k. The list is always sorted, and on a GPU it lies in the
/// threads' registers: each has a run of it, in its last slots.
class ShortTopK {
public:
  static constexpr int most_k = 32;

  KOKKOS_FORCEINLINE_FUNCTION ShortTopK(SmallTeam const& team, std::int64_t k, double threshold)
      : rank_(team.team_rank()), first_slot_(slots - (static_cast<int>(k) + size - 1) / size),
        start_(static_cast<int>(k) - slots - (size - 1 - rank_) * (slots - first_slot_)),
        worst_{threshold, INT64_MAX} {
    // The list ends with the last thread's last slot, so those before its start must stay in front.
    for_each_slot([&](int slot) {
      items_[slot] = start_ + slot < 0 ? Neighbour{-HUGE_VAL, -1} : Neighbour::padding();
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION double limit() const { return worst_.key; }
  KOKKOS_FORCEINLINE_FUNCTION bool wants(Neighbour const& neighbour) const {
    return neighbour < worst_;
  }

  KOKKOS_FORCEINLINE_FUNCTION void offer(Neighbour const& own) {
    for (bool waits = wants(own);;) {
      int const giver = first_lane(waits);
      if (giver < 0) {
        return;
      }
      insert(from(own, giver));
      Neighbour const last = from(items_[slots - 1], size - 1);
      worst_ = last < worst_ ? last : worst_;
      waits = waits && giver != rank_ && wants(own);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void settle(Neighbour* list = nullptr) {
    if (list != nullptr) {
      for_each_slot([&](int slot) {
        if (start_ + slot >= 0) {
          list[start_ + slot] = items_[slot];
        }
      });
    }
  }

private:
  static constexpr int size = SmallTeam::size;
  static constexpr int slots = most_k / size;

  KOKKOS_FORCEINLINE_FUNCTION static Neighbour from(Neighbour const& item, int lane) {
    return {from_lane(item.key, lane), from_lane(item.index, lane)};
  }

  /// On a GPU with constant indices, which registers need.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_slot(Function const& function) const {
    KITH_UNROLL
    for (int slot = on_gpu ? 0 : first_slot_; slot < slots; ++slot) {
      if (!on_gpu || slot == slots - 1 || slot >= first_slot_) {
        function(slot);
      }
    }
  }

  /// Every slot after the new item's takes what was before it.
  KOKKOS_FORCEINLINE_FUNCTION void insert(Neighbour const& item) {
    Neighbour before = from(items_[slots - 1], (rank_ + size - 1) % size);
    if (rank_ == 0 || before < item) {
      before = item;
    }
    for_each_slot([&](int slot) {
      Neighbour const held = items_[slot];
      if (item < held) {
        items_[slot] = before;
        before = held;
      }
    });
  }

  int rank_;
  int first_slot_;
  int start_; ///< The place in the list that slot 0 would have.
  Neighbour worst_;
  Neighbour items_[slots];
};

} // namespace kith
