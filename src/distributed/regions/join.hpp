#pragma once

#include "query/neighbour.hpp"

namespace kith::regions {

/// Merges the sorted `more` into the first `kept` of the sorted `list`, which has room for both.
KOKKOS_INLINE_FUNCTION void join(Neighbour* list, std::int64_t kept, Neighbour const* more,
                                 std::int64_t added) {
  while (added > 0) {
    Neighbour& last = list[kept + added - 1];
    last = kept > 0 && more[added - 1] < list[kept - 1] ? list[--kept] : more[--added];
  }
}

} // namespace kith::regions
