#include "base/upload.hpp"

#include "base/arithmetic.hpp"
#include "base/copy_bytes.hpp"
#include "base/pinned.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

namespace kith {
namespace {

constexpr std::int64_t slice_bytes = 16 << 20;
/// For less, pinning the two slices takes longer than it saves.
constexpr std::int64_t least_staged_bytes = 8 * slice_bytes;
constexpr std::int64_t most_threads = 8;

/// Whether the driver would pass this memory through a pinned buffer, on one thread.
bool is_pageable([[maybe_unused]] void const* memory) {
#if defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOS_HAS_SHARED_HOST_PINNED_SPACE)
  cudaPointerAttributes attributes{};
  return cudaPointerGetAttributes(&attributes, memory) == cudaSuccess &&
         attributes.type == cudaMemoryTypeUnregistered;
#else
  return false;
#endif
}

/// Not on Kokkos's threads, of which a GPU build may have only one.
void copy_on_threads(char const* from, char* to, std::int64_t bytes) {
  static std::int64_t const threads =
      std::clamp<std::int64_t>(std::thread::hardware_concurrency(), 1, most_threads);
  std::int64_t const part = divide_up(bytes, threads);
  std::vector<std::future<void>> parts;
  for (std::int64_t first = 0; first < bytes; first += part) {
    // The default policy runs a part here if no thread can be had.
    parts.push_back(std::async([=] {
      std::memcpy(to + first, from + first,
                  static_cast<std::size_t>(std::min(part, bytes - first)));
    }));
  }
  for (std::future<void>& done : parts) {
    done.get();
  }
}

} // namespace

void upload_bytes(ExecutionSpace const& space, void const* from, void* to, std::int64_t bytes) {
  auto const* const source = static_cast<char const*>(from);
  auto* const target = static_cast<char*>(to);
  if (bytes < least_staged_bytes || !is_pageable(from)) {
    copy_bytes<MemorySpace, Kokkos::HostSpace>(space, to, from, bytes);
    return;
  }
  PinnedBytes const staging(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Upload::staging"), 2 * slice_bytes);
  for (std::int64_t first = 0; first < bytes; first += slice_bytes) {
    char* const slice = staging.data() + first % (2 * slice_bytes);
    std::int64_t const size = std::min(slice_bytes, bytes - first);
    copy_on_threads(source + first, slice, size);
    space.fence(); // The other slice has gone, and may be filled next.
    copy_bytes<MemorySpace, Kokkos::HostSpace>(space, target + first, slice, size);
  }
  space.fence();
}

} // namespace kith
