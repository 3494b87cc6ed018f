#include "distributed/thresholds.hpp"

#include "core/kokkos_compat.hpp"
#include "core/narrow.hpp"

#include <vector>

namespace kith {
namespace {

using HostKeys = Kokkos::View<double*, Kokkos::HostSpace>;

/// Two values for each query. The second is negated, so that one minimum over ranks serves both.
std::vector<double> offers(ExecutionSpace const& space, NeighbourLists const& lists, Range known,
                           int ranks) {
  auto const length = narrow<std::int64_t>(lists.extent(1));
  std::int64_t const share = runs_in(length, ranks);
  std::int64_t const first = known.first;
  std::int64_t const end = known.end();
  auto const keys =
      uninitialised<Vector<double>>(space, "Kith::Thresholds::offers", 2 * lists.extent(0));
  Kokkos::parallel_for(
      "Kith::Thresholds::offer", range(space, narrow<std::int64_t>(lists.extent(0))),
      KOKKOS_LAMBDA(std::int64_t query) {
        bool const searched = query >= first && query < end;
        keys(2 * query) = searched ? lists(query, length - 1).key : HUGE_VAL;
        keys(2 * query + 1) = searched ? -lists(query, share - 1).key : -HUGE_VAL;
      });
  std::vector<double> values(keys.size());
  Kokkos::deep_copy(space, HostKeys(values.data(), values.size()), keys);
  space.fence();
  return values;
}

} // namespace

Thresholds share_thresholds(Communicator const& comm, ExecutionSpace const& space,
                            NeighbourLists const& lists, Range known) {
  std::vector<double> values;
  Vector<double> thresholds;
  comm.together([&] {
    values = offers(space, lists, known, comm.size());
    thresholds = uninitialised<Vector<double>>(space, "Kith::Thresholds::shared", lists.extent(0));
  });
  comm.reduce(values, Reduction::minimum);
  for (std::size_t query = 0; query < thresholds.size(); ++query) {
    values[query] = std::min(values[2 * query], -values[2 * query + 1]);
  }
  Kokkos::deep_copy(space, thresholds, HostKeys(values.data(), thresholds.size()));
  space.fence();
  return thresholds;
}

} // namespace kith
