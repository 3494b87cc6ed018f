#pragma once

// What a metric with no product form tells the direct filter. The filter's estimate v of a pair
// is a float32, and the definition promises |v − t| ≤ relative_error × t + absolute_error, where
// t = target(key) rises with the key. docs/exactness.md has the derivations.

#include "metrics/definition.hpp"

namespace kith {

/// Where a coordinate's axis lies.
struct Axis {
  double centre;
  double scale;
  double side; ///< Of the periodic box, or 0.
};

/// What the error of a query's estimates depends on.
struct ErrorTerms {
  Parameters parameters;
  double constant; ///< The query's.
  double box_sum;  ///< The sum of the box's sides, scaled.
};

/// float32's unit roundoff.
inline constexpr double roundoff = 0x1p-24;

template <class Base = MetricDefaults>
struct DirectDefaults : Base {
  // Each definition also has `step(accumulator, q, r, x)`, `estimate` or the default, and
  // `absolute_error(terms)`. x is the scaled side of the box, and `p` the exponent.

  static constexpr Form form = Form::direct;
  using Word = float; ///< Or another type of four bytes.
  using Accumulator = float;
  static constexpr int words_per_pack = lanes;

  /// A coordinate as the filter sees it. NaN puts the row out of range.
  KOKKOS_INLINE_FUNCTION static double place(double value, Axis const& /*axis*/) { return value; }
  /// Adds a placed coordinate to the words of its pack, which start as zeros.
  KOKKOS_INLINE_FUNCTION static void encode(float* words, int lane, double placed) {
    words[lane] = static_cast<float>(placed);
  }
  /// A row's constant is the sum of this over its placed coordinates.
  KOKKOS_INLINE_FUNCTION static double constant(double /*placed*/) { return 0; }

  KOKKOS_FORCEINLINE_FUNCTION static float estimate(float sum, float /*constants*/, float /*p*/) {
    return sum;
  }
  KOKKOS_INLINE_FUNCTION static double target(double key, double /*scale*/, Parameters const&) {
    return key;
  }
  /// The inverse of target(), or more.
  KOKKOS_INLINE_FUNCTION static double key_at(double target, double /*scale*/, Parameters const&) {
    return target;
  }
  static double relative_error(Parameters const& parameters) {
    return 1.1 * static_cast<double>(parameters.dimension + 32) * roundoff;
  }
};

// These two vectorise on a CPU, where the C library's do not.

/// For normal x, within 2^-20 + 2^-22 × |result|.
KOKKOS_FORCEINLINE_FUNCTION float quick_log2(float x) {
#ifdef __CUDA_ARCH__
  return __log2f(x);
#else
  // x = 2^exponent × (1 + f), with 1 + f between √½ and √2.
  std::int32_t const exponent = (same_bits<std::int32_t>(x) - 0x3f3504f3) >> 23;
  float const f = same_bits<float>(same_bits<std::int32_t>(x) - exponent * (1 << 23)) - 1;
  float sum = ::fmaf(-0.14275974F, f, 0.232652575F);
  sum = ::fmaf(::fmaf(sum, f, -0.249271825F), f, 0.287288874F);
  sum = ::fmaf(::fmaf(sum, f, -0.360225171F), f, 0.480916709F);
  sum = ::fmaf(::fmaf(sum, f, -0.721352935F), f, 1.44269502F);
  return ::fmaf(sum, f, static_cast<float>(exponent));
#endif
}

/// For |x| ≤ 126, within a factor of 1 ± 2^-20.
KOKKOS_FORCEINLINE_FUNCTION float quick_exp2(float x) {
#ifdef __CUDA_ARCH__
  return ::exp2f(x);
#else
  float const shifted = x + 0x1.8p23F; // Its low bits are the nearest whole number.
  float const f = x - (shifted - 0x1.8p23F);
  float sum = ::fmaf(0.00133908633F, f, 0.00967603177F);
  sum = ::fmaf(::fmaf(sum, f, 0.0555035695F), f, 0.240221068F);
  sum = ::fmaf(::fmaf(sum, f, 0.693147182F), f, 1.00000012F);
  return same_bits<float>(same_bits<std::uint32_t>(sum) +
                          (same_bits<std::uint32_t>(shifted) << 23U));
#endif
}

/// One instruction on either kind of device, for values that are not NaN.
KOKKOS_FORCEINLINE_FUNCTION float larger(float a, float b) {
  return on_gpu ? ::fmaxf(a, b) : a > b ? a : b;
}

KOKKOS_FORCEINLINE_FUNCTION float smaller(float a, float b) {
  return on_gpu ? ::fminf(a, b) : a < b ? a : b;
}

} // namespace kith
