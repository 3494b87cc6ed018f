#pragma once

// The choices and results of learn.hpp that need no Kokkos.

#include <cstdint>
#include <vector>

namespace kith {

/// By distance, a neighbour weighs 1 / distance, and any at distance 0 take all the weight.
enum class Weights { uniform, distance };

/// How neighbours have their say. Padding has none.
struct Voting {
  Weights weights = Weights::uniform;
  /// How many of a query's neighbours count, so that one search serves several k. 0 is all.
  std::int64_t k = 0;
};

struct ClassScores {
  std::int64_t queries = 0;
  std::int64_t right = 0;
  /// A row for each true class and a column for each predicted one. A vote of -1 is in neither.
  std::vector<std::int64_t> confusion{};

  double accuracy() const { return static_cast<double>(right) / static_cast<double>(queries); }
};

/// For each target. R² of a constant target is 1 if all predictions are exact, and otherwise 0.
struct RegressionScores {
  std::vector<double> rmse{};
  std::vector<double> r2{};
};

/// To mean 0 and (population) standard deviation 1, or to the range from 0 to 1.
enum class Scale { standard, minmax };

/// Takes a coordinate x to (x - origin) / unit. A constant column has the unit 1.
struct Scaling {
  std::vector<double> origin{};
  std::vector<double> unit{};
};

} // namespace kith
