#pragma once

#include <Kokkos_Core.hpp>

namespace kith {

/// Host memory that a GPU copies from several times faster, and while the host goes on.
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
using PinnedBytes = Kokkos::View<char*, Kokkos::SharedHostPinnedSpace>;
#else
using PinnedBytes = Kokkos::View<char*, Kokkos::HostSpace>;
#endif

} // namespace kith
