#pragma once

// What differs between Kokkos versions, back ends and compilers.

#include <kith/points.hpp>

#include <cstdint>
#include <string>

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define KITH_COMPILING_FOR_GPU
#define KITH_UNROLL_LOADS _Pragma("unroll 4")
#else
#define KITH_UNROLL_LOADS
#endif

// Marks a hot function. On x86-64 it is built for several instruction sets and the loader picks
// one, since the baseline set has no fused multiply-add. Clang cannot do that for templates.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__CUDACC__) &&    \
    !defined(__NVCOMPILER)
#define KITH_HOT_FUNCTION __attribute__((flatten, target_clones("avx512f", "fma", "default")))
#else
#define KITH_HOT_FUNCTION KOKKOS_INLINE_FUNCTION
#endif

// From this KOKKOS_VERSION on, KokkosBlas::gemm takes an execution space.
#define KITH_KOKKOS_WITH_GEMM_ON_SPACE 30700

namespace kith {

inline constexpr bool on_gpu =
    !Kokkos::SpaceAccessibility<Kokkos::HostSpace, MemorySpace>::accessible;

template <class T>
using Vector = Kokkos::View<T*, MemorySpace>;

/// A host team has one thread.
inline constexpr int most_team_size = on_gpu ? 256 : 1;

using TeamPolicy = Kokkos::TeamPolicy<ExecutionSpace, Kokkos::LaunchBounds<most_team_size>>;
using Team = TeamPolicy::member_type;

/// Sends a kernel's arguments with its launch. Kokkos would pass large ones through constant
/// memory, which waits for the kernel before.
template <class Policy>
auto light(Policy const& policy) {
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

inline auto range(ExecutionSpace const& space, std::int64_t count) {
  return light(
      Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>>(space, 0, count));
}

template <class View, class... Extents>
View uninitialised(ExecutionSpace const& space, std::string const& label, Extents... extents) {
  return View(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, label),
              static_cast<std::size_t>(extents)...);
}

/// Waits for the work on `space`, and returns a value from device memory.
template <class T>
T fetch(ExecutionSpace const& space, T const* value) {
  T copy{};
  Kokkos::deep_copy(space, Kokkos::View<T, Kokkos::HostSpace>(&copy),
                    Kokkos::View<T const, MemorySpace>(value));
  space.fence();
  return copy;
}

} // namespace kith
