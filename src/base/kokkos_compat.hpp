#pragma once

// What differs between Kokkos versions, back ends and compilers.

#include <kith/points.hpp>

#include <cstdint>
#include <string>
#include <vector>

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define KITH_COMPILING_FOR_GPU
#define KITH_UNROLL _Pragma("unroll")
#define KITH_UNROLL_LOADS _Pragma("unroll 4")
#define KITH_NO_UNROLL _Pragma("unroll 1")
#else
#define KITH_UNROLL
#define KITH_UNROLL_LOADS
#define KITH_NO_UNROLL
#endif

// Marks a loop over the lanes of a pack. GCC makes it one vector operation only if it has not
// unrolled it first.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define KITH_LANES _Pragma("GCC unroll 1")
#else
#define KITH_LANES
#endif

// Marks a hot function. On x86-64 it is built for several instruction sets and the loader picks
// one, since the baseline set has no fused multiply-add. Clang cannot do that for templates.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__CUDACC__) &&    \
    !defined(__NVCOMPILER)
#define KITH_HOT_FUNCTION                                                                          \
  inline __attribute__((flatten, target_clones("avx512f", "fma", "default")))
#else
#define KITH_HOT_FUNCTION KOKKOS_INLINE_FUNCTION
#endif

// Marks a long function that a GPU compiler should not copy to every call.
#ifdef KITH_COMPILING_FOR_GPU
#define KITH_COLD_FUNCTION __attribute__((noinline)) KOKKOS_INLINE_FUNCTION
#else
#define KITH_COLD_FUNCTION KOKKOS_INLINE_FUNCTION
#endif

// From this KOKKOS_VERSION on, KokkosBlas::gemm takes an execution space.
#define KITH_KOKKOS_WITH_GEMM_ON_SPACE 30700

namespace kith {

/// Not whether the host can read the device's memory: on MI300A, and with unified memory, it can.
inline constexpr bool on_gpu = !std::is_same_v<ExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

// The vendors' kernels read rows in the GPU's layout, whatever memory they lie in.
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
static_assert(on_gpu);
#else
static_assert(!on_gpu, "Kith's only GPU back ends are CUDA and HIP");
#endif

using ScratchSize = std::conditional_t<(KOKKOS_VERSION >= 30700), std::size_t, int>;

template <class T>
using Vector = Kokkos::View<T*, MemorySpace>;

/// A host team has one thread.
inline constexpr int most_team_size = on_gpu ? 256 : 1;

using TeamPolicy = Kokkos::TeamPolicy<ExecutionSpace, Kokkos::LaunchBounds<most_team_size>>;
using Team = TeamPolicy::member_type;

/// The scratch that a team can have on any back end, with room for a second team beside it.
inline std::int64_t most_team_scratch() {
#ifdef KOKKOS_ENABLE_CUDA
  static bool const ample =
      ExecutionSpace().cuda_device_prop().sharedMemPerMultiprocessor >= 96 << 10;
#else
  bool const ample = false;
#endif
  return ample ? 45 << 10 : 29 << 10;
}

/// Adds one to a counter that only one team uses, and returns what it held.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T team_increment(T* counter) {
  return on_gpu ? Kokkos::atomic_fetch_add(counter, T{1}) : (*counter)++;
}

// On a GPU, eight adjacent threads of a team make each of the next two calls together.

/// The value that one of them has.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_lane(T value, [[maybe_unused]] int member) {
#if defined(__CUDA_ARCH__)
  return __shfl_sync(0xffU << (threadIdx.y & 24U), value, member, 8);
#elif defined(__HIP_DEVICE_COMPILE__)
  return __shfl(value, member, 8);
#else
  return value;
#endif
}

/// Shows each what the others have written.
KOKKOS_FORCEINLINE_FUNCTION void wait_for_lanes() {
#if defined(__CUDA_ARCH__)
  __syncwarp(0xffU << (threadIdx.y & 24U));
#elif defined(__HIP_DEVICE_COMPILE__)
  __threadfence_block();
  __builtin_amdgcn_wave_barrier();
#endif
}

/// The value that the thread has whose number differs by the bit `gap`, among `size` adjacent ones.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_partner(T value, [[maybe_unused]] int gap,
                                           [[maybe_unused]] int size) {
#if defined(__CUDA_ARCH__)
  return __shfl_xor_sync(~0U >> (32 - size) << (threadIdx.y & (32U - size)), value, gap);
#elif defined(__HIP_DEVICE_COMPILE__)
  return __shfl_xor(value, gap);
#else
  return value;
#endif
}

/// How many of 0 … size − 1 satisfy a predicate that holds for a prefix of them.
template <class Predicate>
KOKKOS_INLINE_FUNCTION std::int64_t partition_point(std::int64_t size, Predicate const& holds) {
  std::int64_t low = 0;
  while (low < size) {
    std::int64_t const middle = low + (size - low) / 2;
    if (holds(middle)) {
      low = middle + 1;
    } else {
      size = middle;
    }
  }
  return low;
}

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

} // namespace kith
