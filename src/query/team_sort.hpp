#pragma once

#include "base/kokkos_compat.hpp"
#include "query/neighbour.hpp"

#include <algorithm>

namespace kith {

/// A bitonic network whose comparisons all point one way, so that places past the end, which stand
/// for padding, can be left out.
template <class Index>
KOKKOS_FORCEINLINE_FUNCTION void sort_by_network(Team const& team, Neighbour* items, Index count) {
  for (Index run = 1; run < count; run *= 2) {
    for (Index gap = run; gap > 0; gap /= 2) {
      Index const partner = gap == run ? 2 * gap - 1 : gap;
      for (Index pair = team.team_rank();; pair += team.team_size()) {
        Index const low = 2 * pair - (pair & (gap - 1));
        if (low >= count) {
          break;
        }
        if ((low ^ partner) < count) {
          Neighbour const a = items[low];
          Neighbour const b = items[low ^ partner];
          if (b < a) {
            items[low] = b;
            items[low ^ partner] = a;
          }
        }
      }
      team.team_barrier();
    }
  }
}

/// Sorts neighbours that the whole team can see. A host team has one thread.
KOKKOS_INLINE_FUNCTION void team_sort([[maybe_unused]] Team const& team, Neighbour* items,
                                      std::int64_t count) {
#ifdef KITH_COMPILING_FOR_GPU
  if (count < 1 << 29) {
    sort_by_network(team, items, static_cast<int>(count));
  } else {
    sort_by_network(team, items, count);
  }
#else
  std::sort(items, items + count);
#endif
}

} // namespace kith
