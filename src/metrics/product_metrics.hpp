#pragma once

// Metrics with a product form, which the tensor cores filter.

#include "metrics/definition.hpp"

namespace kith::metrics {

struct SquaredEuclidean : MetricDefaults {
  static constexpr Metric id = Metric::sqeuclidean;
  static constexpr char const* name = "sqeuclidean";
  static constexpr Form form = Form::squares;

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    ProductSum sum;
    pair.for_each_difference([&](int lane, double delta) { sum.add(lane, delta, delta); });
    return total_of(pair, sum);
  }
};

struct Euclidean : SquaredEuclidean {
  static constexpr Metric id = Metric::euclidean;
  static constexpr char const* name = "euclidean";

  KOKKOS_INLINE_FUNCTION static double distance(double key) { return ::sqrt(key); }
};

/// Half the squared distance between unit vectors.
struct Cosine : SquaredEuclidean {
  static constexpr Metric id = Metric::cosine;
  static constexpr char const* name = "cosine";
  static constexpr bool inspects = true;
  static constexpr bool may_lack_direction = true;
  static constexpr char const* row_rule =
      "the length of this row is outside the range of float64. Rescale the data.";
  static constexpr double key_factor = 0.5;

  KOKKOS_INLINE_FUNCTION static RowStatistics measure(Row const& row) {
    return {0, length_of(row)};
  }
  template <class Statistics>
  KOKKOS_INLINE_FUNCTION static double transform(double value, Statistics const& row) {
    return (value - row.shift) / row.norm;
  }
  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    return key_factor * SquaredEuclidean::key(pair);
  }
};

struct Correlation : Cosine {
  static constexpr Metric id = Metric::correlation;
  static constexpr char const* name = "correlation";
  static constexpr bool cheap = false;

  /// The mean is taken from the first coordinate, so that a constant row's is exact.
  KOKKOS_INLINE_FUNCTION static RowStatistics measure(Row const& row) {
    double const mean = row[0] + sum_of(row, row[0]) / static_cast<double>(row.size);
    return {mean, length_of(row, mean)};
  }
};

/// For metrics between distributions: rows are divided by their sums.
template <class Base>
struct OfDistributions : Base {
  static constexpr bool cheap = false;
  static constexpr bool inspects = true;
  static constexpr bool may_lack_direction = false;
  static constexpr char const* value_rule =
      "the value is negative, but this metric compares distributions.";
  static constexpr char const* row_rule = "the sum of this row is zero or outside the range of "
                                          "float64, but this metric compares distributions.";

  KOKKOS_INLINE_FUNCTION static bool admits(double value, std::int64_t /*column*/) {
    return value >= 0;
  }
  KOKKOS_INLINE_FUNCTION static RowStatistics measure(Row const& row) { return {0, sum_of(row)}; }
  KOKKOS_INLINE_FUNCTION static double distance(double key) { return ::sqrt(key); }
};

struct Hellinger : OfDistributions<Cosine> {
  static constexpr Metric id = Metric::hellinger;
  static constexpr char const* name = "hellinger";

  KOKKOS_INLINE_FUNCTION static double transform(double value, RowStatistics const& row) {
    return ::sqrt(value / row.norm);
  }
};

struct InnerProduct : MetricDefaults {
  static constexpr Metric id = Metric::inner_product;
  static constexpr char const* name = "inner_product";
  static constexpr Form form = Form::product;
  static constexpr bool largest_first = true;

  /// Overflows of both signs give NaN. That sorts first, so that it is always reported.
  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    ProductSum sum;
    pair.for_each([&](int lane, double q, double r) { sum.add(lane, q, r); });
    return ::fmax(-total_of(pair, sum), -HUGE_VAL);
  }
  KOKKOS_INLINE_FUNCTION static double distance(double key) { return -key; }
};

/// The key is the haversine of the angle: a quarter of the squared chord on the unit sphere.
struct Haversine : MetricDefaults {
  static constexpr Metric id = Metric::haversine;
  static constexpr char const* name = "haversine";
  static constexpr Form form = Form::squares;
  static constexpr std::int64_t fixed_dimension = 2;
  static constexpr bool inspects = true;
  static constexpr char const* value_rule = "the latitude is outside [-pi/2, pi/2]. Haversine "
                                            "takes latitude and then longitude, in radians.";
  static constexpr double key_factor = 0.25;
  static constexpr std::int64_t added_dimensions = 1;
  /// Holds for longitudes up to 1,024. Rows beyond that are embedded at infinity, and so are out of
  /// range.
  static constexpr double embedding_error = 0x1p-40;

  /// The limit is π/2 as float32, which rounds up.
  KOKKOS_INLINE_FUNCTION static bool admits(double value, std::int64_t column) {
    return column != 0 || ::fabs(value) <= 0x1.921fb6p0;
  }
  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    double const* const q = pair.query->value;
    double const north = ::sin((q[0] - pair.reference[0]) / 2);
    double const east = ::sin(q[1] / 2 - pair.reference[1] / 2);
    double const sum = ::fma(::cos(q[0]) * ::cos(pair.reference[0]), east * east, north * north);
    return ::fmin(::fmax(sum, 0.0), 1.0);
  }
  KOKKOS_INLINE_FUNCTION static double distance(double key) {
    return 2 * ::asin(::sqrt(::fmin(key, 1.0)));
  }
  KOKKOS_INLINE_FUNCTION static void embed(Pack<double>& pack) {
    double const latitude = pack.value[0];
    double const longitude = pack.value[1];
    pack.value[0] = ::cos(latitude) * ::cos(longitude);
    pack.value[1] = ::cos(latitude) * ::sin(longitude);
    pack.value[2] = ::fabs(longitude) <= 1024 ? ::sin(latitude) : HUGE_VAL;
  }
};

using ProductMetrics = DefinitionList<Euclidean, SquaredEuclidean, Cosine, InnerProduct,
                                      Correlation, Hellinger, Haversine>;

} // namespace kith::metrics
