#pragma once

// Metrics that are a norm of the difference, and their variants in a periodic box.

#include "metrics/direct.hpp"
#include "metrics/product_metrics.hpp"

namespace kith::metrics {

/// The target is the scaled distance, and the constant the L1 norm, which bounds every other.
template <Variant Kind, class Base = MetricDefaults>
struct NormDefaults : DirectDefaults<Base> {
  static constexpr Variant variant = Kind;
  static constexpr bool periodic = Kind == Variant::periodic;
  static constexpr bool cheap = !periodic;

  KOKKOS_INLINE_FUNCTION static double place(double value, Axis const& axis) {
    double const centred = value - axis.centre;
    double const placed = (periodic ? wrap(centred, axis.side) : centred) * axis.scale;
    bool const near_box = !periodic || axis.side == 0 || ::fabs(centred) <= 0x1p20 * axis.side;
    return near_box && ::fabs(placed) <= 0x1p40 ? placed : NAN;
  }
  KOKKOS_INLINE_FUNCTION static double constant(double placed) { return ::fabs(placed); }

  /// The side of an open axis is infinite here.
  KOKKOS_FORCEINLINE_FUNCTION static float gap(float q, float r, float side) {
    float const across = ::fabsf(q - r);
    return periodic ? smaller(across, side - across) : across;
  }
  KOKKOS_INLINE_FUNCTION static double target(double key, double scale, Parameters const&) {
    return key * scale;
  }
  KOKKOS_INLINE_FUNCTION static double key_at(double target, double scale, Parameters const&) {
    return target / scale;
  }
  KOKKOS_INLINE_FUNCTION static double absolute_error(ErrorTerms const& terms) {
    return 3 * roundoff * terms.constant + 6 * roundoff * terms.box_sum + 0x1p-50;
  }
};

template <Variant Kind>
struct Manhattan : NormDefaults<Kind> {
  static constexpr Metric id = Metric::manhattan;
  static constexpr char const* name = "manhattan";

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    ProductSum sum;
    pair.for_each_difference([&](int lane, double delta) { sum.add(lane, ::fabs(delta)); });
    return sum.total();
  }
  KOKKOS_FORCEINLINE_FUNCTION static void step(float& sum, float q, float r, float side, float) {
    sum += Manhattan::gap(q, r, side);
  }
};

template <Variant Kind>
struct Chebyshev : NormDefaults<Kind> {
  static constexpr Metric id = Metric::chebyshev;
  static constexpr char const* name = "chebyshev";

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    double most = 0;
    pair.for_each_difference(
        [&](int, double delta) { most = ::fabs(delta) > most ? ::fabs(delta) : most; });
    return most;
  }
  KOKKOS_FORCEINLINE_FUNCTION static void step(float& most, float q, float r, float side, float) {
    most = larger(most, Chebyshev::gap(q, r, side));
  }
};

/// The key is the distance itself, since a sum of p-th powers soon leaves the range of float64.
template <Variant Kind>
struct Minkowski : NormDefaults<Kind> {
  static constexpr Metric id = Metric::minkowski;
  static constexpr char const* name = "minkowski";
  static constexpr bool cheap = false;
  /// The filter keeps each power within 2^±100.
  static constexpr float most_exponent = 100;

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    double const p = pair.parameters.p;
    for (double unit = 1;;) {
      ProductSum sum;
      pair.for_each_difference(
          [&](int lane, double delta) { sum.add(lane, power(::fabs(delta) / unit, p)); });
      double const total = sum.total();
      if (unit != 1 || (total >= 0x1p-900 && total <= DBL_MAX)) {
        return unit * power(total, 1 / p);
      }
      unit = Chebyshev<Kind>::key(pair);
      if (unit == 0 || unit > DBL_MAX) {
        return unit;
      }
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static void step(float& sum, float q, float r, float side, float p) {
    float const exponent = p * quick_log2(larger(Minkowski::gap(q, r, side), 0x1p-120F));
    sum += quick_exp2(smaller(larger(exponent, -most_exponent), most_exponent));
  }
  KOKKOS_FORCEINLINE_FUNCTION static float estimate(float sum, float, float p) {
    return quick_exp2(quick_log2(sum) / p);
  }
  /// An estimate that may hold a power which was clamped says nothing about how far a pair is.
  KOKKOS_INLINE_FUNCTION static double key_at(double target, double scale, Parameters const& with) {
    return target < ::exp2(most_exponent / with.p) ? target / scale : HUGE_VAL;
  }
  static double relative_error(Parameters const& parameters) {
    return NormDefaults<Kind>::relative_error(parameters) + 0x1p-13;
  }
  KOKKOS_INLINE_FUNCTION static double absolute_error(ErrorTerms const& terms) {
    double const floor = static_cast<double>(terms.parameters.dimension + lanes) * 0x1p-100;
    return NormDefaults<Kind>::absolute_error(terms) + 1.1 * power(floor, 1 / terms.parameters.p);
  }

private:
  KITH_COLD_FUNCTION static double power(double base, double exponent) {
    return ::pow(base, exponent);
  }
};

/// In a box, the Euclidean metrics have no product form.
template <class Open>
struct PeriodicSquares : NormDefaults<Variant::periodic, Open> {
  KOKKOS_FORCEINLINE_FUNCTION static void step(float& sum, float q, float r, float side, float) {
    float const gap = PeriodicSquares::gap(q, r, side);
    sum = ::fmaf(gap, gap, sum);
  }
  KOKKOS_FORCEINLINE_FUNCTION static float estimate(float sum, float, float) {
    return ::sqrtf(sum);
  }
  KOKKOS_INLINE_FUNCTION static double target(double key, double scale, Parameters const&) {
    return ::sqrt(key) * scale;
  }
  KOKKOS_INLINE_FUNCTION static double key_at(double target, double scale, Parameters const&) {
    return (target / scale) * (target / scale);
  }
};

using NormMetrics = DefinitionList<Manhattan<Variant::plain>, Chebyshev<Variant::plain>,
                                   Minkowski<Variant::plain>, Manhattan<Variant::periodic>,
                                   Chebyshev<Variant::periodic>, Minkowski<Variant::periodic>,
                                   PeriodicSquares<Euclidean>, PeriodicSquares<SquaredEuclidean>>;

} // namespace kith::metrics
