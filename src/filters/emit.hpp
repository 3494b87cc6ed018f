#pragma once

#include "base/kokkos_compat.hpp"
#include "filters/filter_task.hpp"

namespace kith {

/// Appends to a query's list those of some adjacent references that score above its score
/// threshold.
template <int Count>
KOKKOS_FORCEINLINE_FUNCTION void emit(float const (&scores)[Count], std::int64_t position,
                                      std::int64_t query, float score_threshold,
                                      CandidateLists const& lists) {
  int passing = 0;
  for (float const score : scores) {
    passing += score > score_threshold ? 1 : 0;
  }
  if (passing == 0) {
    return;
  }
  std::int64_t const place =
      Kokkos::atomic_fetch_add(lists.counts + query, static_cast<std::uint32_t>(passing));
  if (place + passing > lists.capacity) {
    return;
  }
  Candidate* next = lists.items + query * lists.capacity + place;
  for (int i = 0; i < Count; ++i) {
    if (scores[i] > score_threshold) {
      *next++ = {scores[i], static_cast<std::uint32_t>(position + i)};
    }
  }
}

} // namespace kith
