#pragma once

#include "base/kokkos_compat.hpp"

namespace kith {

/// Starts a copy between two memory spaces, in the order of the work on `space`.
template <class To, class From>
void copy_bytes(ExecutionSpace const& space, void* to, void const* from, std::int64_t bytes) {
  if (bytes > 0) {
    auto const size = static_cast<std::size_t>(bytes);
    Kokkos::deep_copy(space, Kokkos::View<char*, To>(static_cast<char*>(to), size),
                      Kokkos::View<char const*, From>(static_cast<char const*>(from), size));
  }
}

} // namespace kith
