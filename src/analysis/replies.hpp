#pragma once

#include "distributed/regions/route.hpp"

namespace kith {

struct Replace {
  template <class T>
  KOKKOS_INLINE_FUNCTION void operator()(T& value, T const& reply) const {
    value = reply;
  }
};

/// A row has at most one reply from a rank, so those of one rank are taken at once.
template <class T, class Combine>
void combine_replies(ExecutionSpace const& space, regions::Route const& route,
                     Vector<T> const& replies, Vector<T> const& values, Combine const& combine) {
  std::uint32_t const* const rows = route.rows().data();
  for (Range const span : route.out()) {
    Kokkos::parallel_for(
        "Kith::Replies::combine", range(space, span.count), KOKKOS_LAMBDA(std::int64_t i) {
          combine(values[rows[span.first + i]], replies[span.first + i]);
        });
  }
  space.fence();
}

/// Sends back a reply for each row that a route has brought, where `combine(value, reply)` changes
/// that row of `values`. Collective.
template <class T, class Combine>
void take_replies(Distributor& distributor, regions::Route const& route, Vector<T> const& replies,
                  Vector<T> const& values, Combine const& combine) {
  Vector<T> returned;
  distributor.comm.together([&] {
    returned = uninitialised<Vector<T>>(distributor.space, "Kith::Replies::back", route.sent());
  });
  distributor.move(replies.data(), route.in(), returned.data(), route.out(), sizeof(T));
  distributor.comm.together(
      [&] { combine_replies(distributor.space, route, returned, values, combine); });
}

} // namespace kith
