#pragma once

#include "base/kokkos_compat.hpp"

#include <kith/options.hpp>

#include <algorithm>
#include <cmath>

namespace kith::python {

/// Divides a search into slices of about half a second, between which Ctrl-C is answered.
class Slices {
public:
  /// The first slice is short enough for a scan of every pair.
  Slices(std::int64_t references, std::int64_t dimension, Filter filter) {
    double const quick_terms = on_gpu ? 2e13 : 3e10;
    double const slowness = filter == Filter::none ? 64 : filter == Filter::direct ? 8 : 1;
    double const terms = static_cast<double>(references + 1) * static_cast<double>(dimension + 8);
    size_ = std::max(quick_terms / slowness / terms, least);
  }

  /// Lengthens the first slice to about a second of walks in a tree. A short one would go to the
  /// scan, and a tree is fastest for a self-search in one piece.
  void expect_tree(std::int64_t dimension, std::int64_t k, int threads) {
    double const walks_a_second = on_gpu ? 1e10 : 5e7 * threads;
    size_ =
        std::max(size_, std::ldexp(walks_a_second, 3 - std::max(static_cast<int>(dimension), 3)) /
                            (static_cast<double>(k) + 12));
  }

  /// Shortens the first slice for a radius, which may be so wide that every pair needs its key.
  void expect_every_key() { size_ = std::max(size_ / 512, least); }

  /// How many of the remaining queries to take.
  std::int64_t next(std::int64_t remaining) const {
    return static_cast<double>(remaining) < 1.5 * size_ ? remaining
                                                        : static_cast<std::int64_t>(size_);
  }

  void took(double seconds) {
    double const rate = size_ / std::max(seconds, 1e-6);
    // While larger slices are much faster per query, their time is mostly a fixed cost.
    size_ = std::max(rate * 0.5, rate > 1.5 * rate_ ? 2 * size_ : size_);
    rate_ = rate;
  }

private:
  static constexpr double least = on_gpu ? 256 : 32;
  double size_ = 0;
  double rate_ = 0;
};

} // namespace kith::python
