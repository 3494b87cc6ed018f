#pragma once

#include <kith/result.hpp>

#include <cstdint>

namespace kith {

/// Clusters are numbered from 0 by the lowest index among their core points.
struct Clusters {
  Counts labels; ///< For each of this rank's references; -1 for noise.
  /// Of the clusters from number `first` on, whose lowest core point this rank holds. A lone
  /// process has all.
  Counts sizes;
  std::int64_t first = 0;

  // Over all ranks.
  std::int64_t count = 0;
  std::int64_t largest = 0; ///< The points of the largest.
  std::int64_t noise = 0;   ///< The points that are in none.
};

} // namespace kith
