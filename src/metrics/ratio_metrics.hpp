#pragma once

// Metrics that compare coordinates by their ratios.

#include "metrics/direct.hpp"
#include "metrics/product_metrics.hpp"

namespace kith::metrics {

struct RatioDefaults : DirectDefaults<> {
  static constexpr bool cheap = false;
  /// Stands in for a denominator of zero. Every other is larger.
  static constexpr float least_denominator = 0x1p-120F;

  /// Even the smallest value counts in a ratio, so none may underflow.
  KOKKOS_INLINE_FUNCTION static double place(double value, Axis const& axis) {
    double const size = ::fabs(value * axis.scale);
    return value == 0 || (size >= 0x1p-110 && size <= 0x1p80) ? value * axis.scale : NAN;
  }
};

struct Canberra : RatioDefaults {
  static constexpr Metric id = Metric::canberra;
  static constexpr char const* name = "canberra";

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    ProductSum sum;
    pair.for_each([&](int lane, double q, double r) {
      double const half = ::fabs(q) + ::fabs(r) > DBL_MAX ? 0.5 : 1;
      double const size = ::fabs(q * half) + ::fabs(r * half);
      sum.add(lane, size > 0 ? ::fabs(q * half - r * half) / size : 0.0);
    });
    return sum.total();
  }
  KOKKOS_FORCEINLINE_FUNCTION static void step(float& sum, float q, float r, float, float) {
    sum += ::fabsf(q - r) / larger(::fabsf(q) + ::fabsf(r), least_denominator);
  }
  KOKKOS_INLINE_FUNCTION static double absolute_error(ErrorTerms const& terms) {
    return 3 * roundoff * static_cast<double>(terms.parameters.dimension);
  }
};

/// Σ|q − r| / Σ|q + r|. The target is key / (1 + key), whose denominator cannot cancel.
struct BrayCurtis : RatioDefaults {
  static constexpr Metric id = Metric::braycurtis;
  static constexpr char const* name = "braycurtis";

  struct Accumulator {
    float differences;
    float sums;
  };

  /// Sums that overflow are taken again, of smaller values.
  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    for (double scale = 1;; scale = 0x1p-64) {
      ProductSum differences;
      ProductSum sums;
      pair.for_each([&](int lane, double q, double r) {
        differences.add(lane, ::fabs(::fma(q, scale, -r * scale)));
        sums.add(lane, ::fabs(::fma(q, scale, r * scale)));
      });
      if (scale < 1 || is_finite(differences.total() + sums.total())) {
        return differences.total() > 0 ? differences.total() / sums.total() : 0.0;
      }
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static void step(Accumulator& total, float q, float r, float, float) {
    total.differences += ::fabsf(q - r);
    total.sums += ::fabsf(q + r);
  }
  KOKKOS_FORCEINLINE_FUNCTION static float estimate(Accumulator const& total, float, float) {
    return total.differences / larger(total.differences + total.sums, least_denominator);
  }
  KOKKOS_INLINE_FUNCTION static double target(double key, double, Parameters const&) {
    return key < HUGE_VAL ? key / (1 + key) : 1;
  }
  KOKKOS_INLINE_FUNCTION static double key_at(double target, double, Parameters const&) {
    return target < 1 ? target / (1 - target) : HUGE_VAL;
  }
  static double relative_error(Parameters const& parameters) {
    return 2.1 * RatioDefaults::relative_error(parameters);
  }
  KOKKOS_INLINE_FUNCTION static double absolute_error(ErrorTerms const&) { return 4 * roundoff; }
};

/// The key is the divergence, in nats. The filter takes it as a difference of entropies, which
/// needs one logarithm for a pair of coordinates and not two.
struct JensenShannon : OfDistributions<DirectDefaults<>> {
  static constexpr Metric id = Metric::jensenshannon;
  static constexpr char const* name = "jensenshannon";
  static constexpr double log_of_2 = 0.6931471805599453;

  KOKKOS_INLINE_FUNCTION static double transform(double value, RowStatistics const& row) {
    return value / row.norm;
  }
  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    ProductSum sum;
    pair.for_each([&](int lane, double q, double r) { sum.add(lane, term(q, r)); });
    return ::fmax(sum.total() / 2, 0.0);
  }
  KOKKOS_INLINE_FUNCTION static double constant(double placed) {
    return placed > 0 ? placed * ::log2(placed) : 0.0;
  }
  KOKKOS_FORCEINLINE_FUNCTION static void step(float& sum, float q, float r, float, float) {
    sum = ::fmaf(q + r, quick_log2(larger(q + r, 0x1p-100F)), sum);
  }
  KOKKOS_FORCEINLINE_FUNCTION static float estimate(float sum, float constants, float) {
    return static_cast<float>(log_of_2 / 2) * (constants + 2 - sum);
  }
  KOKKOS_INLINE_FUNCTION static double absolute_error(ErrorTerms const& terms) {
    auto const d = static_cast<double>(terms.parameters.dimension);
    return (d + 32) * roundoff * (::log2(d) + 3);
  }

private:
  /// q log(q / m) + r log(r / m) for the mean m, from the difference, so that near rows keep their
  /// precision.
  KITH_COLD_FUNCTION static double term(double q, double r) {
    double const tilt = q + r > 0 ? (q - r) / (q + r) : 0.0;
    return ::fma(q, tilt > -1 ? ::log1p(tilt) : 0.0, tilt < 1 ? r * ::log1p(-tilt) : 0.0);
  }
};

using RatioMetrics = DefinitionList<Canberra, BrayCurtis, JensenShannon>;

} // namespace kith::metrics
