#include "query/merge.hpp"

#include "base/kokkos_compat.hpp"

namespace kith {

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
          if (part != own) {
            place += partition_point(k - place, [&](std::int64_t rank) {
              // Only padding can tie. That of lower parts comes first.
              Neighbour const other = parts(part, query, rank);
              return part < own ? !(neighbour < other) : other < neighbour;
            });
          }
        }
        if (place < k) {
          merged(query, place) = neighbour;
        }
      });
}

} // namespace kith
