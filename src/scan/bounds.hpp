#pragma once

// What a score proves about a key. docs/exactness.md derives each formula, in the same symbols.

#include "scan/format.hpp"

#include <kith/options.hpp>

namespace kith {

/// The norms of a prepared row and of what rounding took from it.
struct Rounding {
  double norm;
  double residual;
};

/// What the bounds need to know of a query.
struct QueryTerms {
  Rounding rounding; ///< Distances: ‖q̂‖ and e_q.
  double gain;       ///< Inner product: σ·σ_q.
  double shift;      ///< Inner product: σ·x·c.
};

struct Bounds {
  /// The norm S to which the queries of an inner product are scaled.
  static constexpr double query_norm = 4;
  /// The proof needs γ ≤ 1/31.
  static constexpr std::int64_t most_dimensions = 250'000;

  bool product = false;    ///< Inner product, and not a distance.
  double key_factor = 1;   ///< κ: the key over the squared distance.
  double scale = 1;        ///< σ
  double centre_norm = 0;  ///< σ‖c‖
  double limit = 0;        ///< L: a row of greater norm is wild.
  double largest_norm = 0; ///< R: of the references that are not wild.
  double gamma = 0;        ///< γ: the filter's summation error.
  double delta = 0;        ///< δ: the error of any sum in float64.
  double epsilon = 0;      ///< ε and η: a residual is at most ε‖r̂‖ + η.
  double eta = 0;
  double lambda = 0; ///< λ: splits the cross term between the query and the reference.

  Bounds() = default;
  Bounds(Metric metric, Format const& format, std::int64_t dimension)
      : product(metric == Metric::inner_product), key_factor(metric == Metric::cosine ? 0.5 : 1),
        limit(format.norm_limit()), largest_norm(limit),
        gamma(1 / (0x1p23 / static_cast<double>(format.depth(dimension) + 8) - 1)),
        delta(static_cast<double>(dimension + 16) * 0x1p-52),
        epsilon(std::ldexp(1.01, -format.bits)),
        eta(format.underflow() * std::sqrt(static_cast<double>(dimension))),
        lambda(std::fmax(epsilon, std::fmin(0.25 / static_cast<double>(dimension), 64 * epsilon))) {
  }

  // Real scores lie within ±1.6 L². Wild references score above every cut and padding below.
  KOKKOS_INLINE_FUNCTION double wild_bias() const { return 1.875 * limit * limit; }
  KOKKOS_INLINE_FUNCTION float wild_score() const { return static_cast<float>(limit * limit); }
  KOKKOS_INLINE_FUNCTION float lowest_cut() const { return -1.75F * wild_score(); }

  /// Rounding, from the computed sums of squares of a prepared row and of its residual.
  KOKKOS_INLINE_FUNCTION Rounding rounding(double squares, double residual_squares) const {
    double const norm = ::sqrt(squares);
    return {norm, ::sqrt(residual_squares) * (1 + delta) + delta * norm + 0x1p-100};
  }

  /// What a reference adds to its scores, with all of its share of the error in its favour.
  KOKKOS_INLINE_FUNCTION double bias(Rounding const& r) const {
    if (product) {
      double const query_residual = epsilon * query_norm + eta;
      return 1.1 * (query_norm * r.residual +
                    (query_residual + gamma * (query_norm + query_residual)) * r.norm);
    }
    return 1.1 * (0.5 * (1 + 1 / lambda) * r.residual * r.residual + gamma * r.norm * r.norm) -
           0.5 * r.norm * r.norm;
  }

  /// Every reference whose key is at most `key` scores above this.
  KOKKOS_INLINE_FUNCTION float cut(QueryTerms const& q, double key) const {
    double least = 0;
    if (product) {
      least = -key * q.gain - q.shift - product_slack();
    } else {
      double const reach =
          scale * ::sqrt(::fmax(key, 0.0) / key_factor) * (1 + delta) + q.rounding.residual;
      least =
          0.5 * ((1 - gamma) * q.rounding.norm * q.rounding.norm - (1 + lambda) * reach * reach) -
          3 * gamma;
    }
    least = ::fmin(::fmax(least, -2 * limit * limit), limit * limit);
    // Lowered by more than rounding to float32 can raise it.
    return ::fmaxf(static_cast<float>(least - ::fabs(least) * 0x1p-23 - 0x1p-100), lowest_cut());
  }

  /// No reference that scores at least `score`, and is not wild, has a key above this.
  KOKKOS_INLINE_FUNCTION double upper_key(QueryTerms const& q, float score) const {
    if (product) {
      double const most_bias = bias({largest_norm, epsilon * largest_norm + eta});
      return -(score - 2.01 * most_bias + q.shift - product_slack()) / q.gain;
    }
    double const a = q.rounding.norm;
    double const mu = 0.72 * (1 + 1 / lambda) * epsilon * epsilon + 2.5 * gamma;
    double const h =
        (1 + gamma) * a * a + 8 * gamma + 15 * (1 + 1 / lambda) * eta * eta - 2 * score;
    double const root = ::sqrt(::fmax(2 * mu * a * a + (1 - 2 * mu) * h, 0.0));
    double const norm = ::fmin(a + (2 * mu * a + root) / (1 - 2 * mu), largest_norm);
    double const distance =
        ::sqrt(::fmax(h + 2 * mu * norm * norm, 0.0)) + q.rounding.residual + epsilon * norm + eta;
    return key_factor * (distance / scale) * (distance / scale) * (1 + 4 * delta);
  }

private:
  KOKKOS_INLINE_FUNCTION double product_slack() const {
    return 4 * gamma + 4 * delta * query_norm * centre_norm;
  }
};

} // namespace kith
