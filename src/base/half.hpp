#pragma once

#include "base/kokkos_compat.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace kith {

template <class To, class From>
KOKKOS_INLINE_FUNCTION To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

/// The exact value of a stored element.
template <class T>
KOKKOS_INLINE_FUNCTION double widen(T value) {
  return static_cast<double>(value);
}

KOKKOS_INLINE_FUNCTION double widen(Half value) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(value.bits));
#else
  std::uint32_t const magnitude = value.bits & 0x7fffU;
  // Moves the exponent from binary16's bias to binary32's, or to all ones for infinity and NaN.
  std::uint32_t const rebias = magnitude >= 0x7c00U ? 224U << 23U : 112U << 23U;
  float const result = magnitude < 0x400U ? static_cast<float>(magnitude) * 0x1p-24F
                                          : same_bits<float>((magnitude << 13U) + rebias);
  return same_bits<float>(same_bits<std::uint32_t>(result) | (value.bits & 0x8000U) << 16U);
#endif
}

KOKKOS_INLINE_FUNCTION double widen(BFloat16 value) {
  return same_bits<float>(std::uint32_t{value.bits} << 16U);
}

/// Rounds to the nearest binary16 value; what is too large for one becomes infinite.
KOKKOS_INLINE_FUNCTION Half to_half(float value) {
#ifdef __CUDA_ARCH__
  return {__half_as_ushort(__float2half_rn(value))};
#else
  auto const bits = same_bits<std::uint32_t>(value);
  std::uint32_t const magnitude = bits & 0x7fffffffU;
  std::uint32_t rounded = 0x7c00U;
  if (magnitude < 113U << 23U) {
    rounded = static_cast<std::uint32_t>(::rintf(::fabsf(value) * 0x1p24F));
  } else if (magnitude < 143U << 23U) {
    rounded = (magnitude - (112U << 23U) + 0xfffU + ((magnitude >> 13U) & 1U)) >> 13U;
  }
  return {static_cast<std::uint16_t>(rounded | ((bits >> 16U) & 0x8000U))};
#endif
}

} // namespace kith
