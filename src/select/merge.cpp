#include "select/merge.hpp"

#include "core/kokkos_compat.hpp"

namespace kith {
namespace {

/// How many of a sorted list come before `neighbour`; equal ones do if `ties_first`.
KOKKOS_INLINE_FUNCTION std::int64_t count_before(Neighbour const* list, std::int64_t size,
                                                 Neighbour const& neighbour, bool ties_first) {
  std::int64_t low = 0;
  while (low < size) {
    std::int64_t const middle = (low + size) / 2;
    if (ties_first ? !(neighbour < list[middle]) : list[middle] < neighbour) {
      low = middle + 1;
    } else {
      size = middle;
    }
  }
  return low;
}

} // namespace

// Each neighbour finds its own place, and gives up once that is past the end. The i-th of a list
// gives up after about k / i parts, so the work grows with the number of parts and not its square.
void merge(ExecutionSpace const& space, PartialLists const& parts, NeighbourLists const& merged) {
  auto const part_count = static_cast<std::int64_t>(parts.extent(0));
  auto const k = static_cast<std::int64_t>(parts.extent(2));
  Kokkos::parallel_for(
      "Kith::Select::merge", range(space, static_cast<std::int64_t>(parts.size())),
      KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const query = i / k / part_count;
        std::int64_t const own = i / k % part_count;
        std::int64_t place = i % k;
        Neighbour const neighbour = parts(own, query, place);
        for (std::int64_t part = 0; part < part_count && place < k; ++part) {
          if (part != own) { // Only padding can tie; lower parts' comes first.
            place += count_before(&parts(part, query, 0), k - place, neighbour, part < own);
          }
        }
        if (place < k) {
          merged(query, place) = neighbour;
        }
      });
}

} // namespace kith
