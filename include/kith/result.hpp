#pragma once

#include <kith/points.hpp>

#include <cstdint>
#include <type_traits>
#include <vector>

namespace kith {

/// A row for each query, nearest first.
template <class Distance>
struct Neighbours {
  static_assert(std::is_same_v<Distance, float> || std::is_same_v<Distance, double>);
  Matrix<std::int64_t> indices;
  Matrix<Distance> distances;
};

/// Compressed rows: query i has the elements from offsets[i] up to offsets[i + 1], nearest first.
template <class Distance>
struct NeighboursWithin {
  Kokkos::View<std::int64_t*, MemorySpace> offsets;
  Kokkos::View<std::int64_t*, MemorySpace> indices;
  Kokkos::View<Distance*, MemorySpace> distances;
};

/// A number of neighbours for each query.
using Counts = Kokkos::View<std::int64_t*, MemorySpace>;

/// The type of the distances between points of a view: double for double, float for the rest.
template <class View>
using DistanceOf =
    std::conditional_t<std::is_same_v<typename View::non_const_value_type, double>, double, float>;

/// Statistics of each column of the references.
struct Summary {
  std::int64_t count = 0;
  std::vector<double> minimum;
  std::vector<double> maximum;
  std::vector<double> sum; ///< The exact sum, rounded once.
};

/// How many queries each step of the precision ladder answered.
struct Statistics {
  std::int64_t first_round = 0;  ///< The first filter, at the first try.
  std::int64_t second_round = 0; ///< The first filter, with long candidate lists.
  std::int64_t next_filter = 0;  ///< A more precise filter.
  std::int64_t unfiltered = 0;   ///< The key of every pair.
  std::int64_t tree = 0;         ///< The tree, which comes before the ladder.
};

} // namespace kith
