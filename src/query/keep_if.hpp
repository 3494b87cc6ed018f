#pragma once

#include "base/kokkos_compat.hpp"

namespace kith {

/// A team moves the items that satisfy `wanted` to the front, in any order, and counts them in
/// `*kept`.
template <class AnyTeam, class Item, class Count, class Predicate>
KOKKOS_FORCEINLINE_FUNCTION void keep_if(AnyTeam const& team, Item* items, std::int64_t count,
                                         Count* kept, Predicate const& wanted) {
  if (!on_gpu) { // Without a branch, which a CPU would often mispredict.
    Count next = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      Item const item = items[i];
      items[next] = item;
      next += wanted(item) ? 1 : 0;
    }
    *kept = next;
    return;
  }
  team.team_barrier();
  if (team.team_rank() == 0) {
    *kept = 0;
  }
  for (std::int64_t first = 0; first < count; first += team.team_size()) {
    std::int64_t const i = first + team.team_rank();
    Item const item = items[i < count ? i : first];
    team.team_barrier(); // Writes go only to places that have been read.
    if (i < count && wanted(item)) {
      items[team_increment(kept)] = item;
    }
  }
  team.team_barrier();
}

} // namespace kith
