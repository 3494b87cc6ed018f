#pragma once

// This header has no Kokkos in it, which keeps the tests quick to compile.

#include "support/answer.hpp"
#include "support/generate.hpp"

#include <kith/options.hpp>
#include <kith/restriction.hpp>

#include <optional>
#include <utility>

namespace kith::test {

inline constexpr ElementType float32 = ElementType::float32;
inline constexpr ElementType float64 = ElementType::float64;

/// In the unit cube.
PointSet uniform(ElementType type, std::int64_t rows, std::int64_t columns, std::uint64_t seed);

/// What a search gave.
struct Outcome {
  std::vector<std::int64_t> offsets; ///< In a radius search; or its counts.
  Answer answer;
  std::int64_t by_tree = 0; ///< The queries that the tree answered.
};

/// A search, to be run with either algorithm.
struct Trial {
  explicit Trial(PointSet points) : references(std::move(points)) {}

  PointSet references;
  std::optional<PointSet> queries;
  Self self = Self::exclude; ///< If there are no queries.
  std::int64_t k = 10;
  std::optional<Radii> radii; ///< If given, k is not used.
  bool counts = false;        ///< Whether those within the radii are only counted.
  Options options;
  Restriction restriction;
  bool float32_distances = false;
  bool queries_on_host = false;

  Outcome run(Algorithm algorithm) const;

  /// Whether the tree gives the bits that the keys of all pairs give, and itself answers at least
  /// this fraction of the queries.
  ::testing::AssertionResult agrees(double fraction = 1) const;

  /// The same for the neighbours of a Shard that are within a threshold on the key.
  ::testing::AssertionResult agrees_within(double threshold) const;
};

/// The device memory that an index with a tree keeps, and what the plan allows for it.
std::pair<std::int64_t, std::int64_t> tree_memory(std::int64_t rows, int columns);

} // namespace kith::test
