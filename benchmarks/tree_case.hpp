#pragma once

#include <kith/options.hpp>

#include <string>

namespace kith::benchmark {

struct TreeCase {
  std::int64_t n = 1'000'000;
  std::int64_t m = 0; ///< 0 for a self-search.
  std::int64_t d = 3;
  std::int64_t k = 16;
  double radius = 0; ///< If positive, k is not used.
  std::string data = "uniform";
  bool float64 = false;
  Options options;
  int repeats = 3;
  bool profile = false;
};

/// From settings of the form name=value, with commas between them.
TreeCase parse_tree_case(std::string const& settings);

/// Contiguous rows.
std::vector<double> generate(TreeCase const& wanted, std::int64_t count, unsigned seed);

} // namespace kith::benchmark
