#pragma once

#include "base/sort.hpp"
#include "distributed/distributor.hpp"

namespace kith::regions {

/// A rank in the upper half, and in the lower a row that is to go there.
using Address = Item;

KOKKOS_INLINE_FUNCTION Address address(int rank, std::int64_t row) {
  return static_cast<Address>(rank) << 32U | static_cast<Address>(row);
}

/// Which rows go to which ranks. A rank's rows arrive in the order of their addresses.
class Route {
public:
  Route() = default;
  /// What the ranks send arrives in the order of their `precedence`. Collective.
  Route(Distributor const& distributor, Vector<Address> addresses, std::int64_t precedence = 0);

  /// The rows, by the rank that they go to.
  Vector<std::uint32_t> const& rows() const { return rows_; }
  /// Where each rank's are among rows(), and among those that arrive here.
  Spans const& out() const { return out_; }
  Spans const& in() const { return in_; }
  std::int64_t sent() const { return rows_in(out_); }
  std::int64_t received() const { return rows_in(in_); }

  /// Calls `send(part, arrivals)` for each of the fewest equal parts in which no rank sends or
  /// receives more than `most` rows, and one for each rank. `arrivals` are where the part's rows
  /// are among all that arrive here. Collective.
  void
  for_each_part(Distributor const& distributor, std::int64_t most,
                std::function<void(Route const& part, Spans const& arrivals)> const& send) const;

  // These send something of each row, from the device, and are collective.

  template <class T>
  Vector<T> forward(Distributor& distributor, T const* values) const {
    Vector<T> arrived;
    distributor.comm.together([&] {
      arrived = uninitialised<Vector<T>>(distributor.space, "Kith::Regions::arrived", received());
    });
    forward(distributor, values, arrived.data(), sizeof(T));
    return arrived;
  }
  /// The points are contiguous.
  OwnedPoints forward(Distributor& distributor, Points const& points) const;
  /// Returns a list for each of rows(). Those for each rank are at `arrivals`.
  NeighbourLists back(Distributor& distributor, NeighbourLists const& replies,
                      Spans const& arrivals) const;

private:
  void forward(Distributor& distributor, void const* values, void* arrived,
               std::int64_t row_bytes) const;

  Vector<std::uint32_t> rows_;
  Spans out_;
  Spans in_;
};

} // namespace kith::regions
