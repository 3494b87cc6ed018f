#pragma once

#include "distributed/distributor.hpp"
#include "tree/sort.hpp"

namespace kith::regions {

/// A rank in the upper half, and in the lower a row that is to go there.
using Address = tree::Item;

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

  /// Calls `travel(leg, arrivals)` for each of the fewest equal parts in which no rank sends or
  /// receives more than `most` rows, and one for each rank. `arrivals` are where the leg's rows are
  /// among all that arrive here. Collective.
  void in_legs(Distributor const& distributor, std::int64_t most,
               std::function<void(Route const& leg, Spans const& arrivals)> const& travel) const;

  /// Sends a value of each row, from the device. Collective.
  Vector<char> forward(Distributor& distributor, void const* values, std::int64_t row_bytes) const;
  /// Returns a reply for each of rows(). Those for each rank are at `arrivals`. Collective.
  Vector<char> back(Distributor& distributor, void const* replies, Spans const& arrivals,
                    std::int64_t row_bytes) const;

private:
  Vector<std::uint32_t> rows_;
  Spans out_;
  Spans in_;
};

/// The values in an array of bytes.
template <class T>
T* as(Vector<char> const& bytes) {
  return bytes.size() > 0 ? reinterpret_cast<T*>(bytes.data()) : nullptr;
}

} // namespace kith::regions
