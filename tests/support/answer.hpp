#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

namespace kith::test {

/// A search's result on the host: k entries for each query, one query after another.
struct Answer {
  std::int64_t k = 0;
  std::vector<std::int64_t> indices;
  std::vector<double> distances;
  bool float32 = false; ///< Whether the distances have been rounded to float32.

  /// The rows of `count` queries, from query `first` on.
  Answer slice(std::int64_t first, std::int64_t count) const;
  /// The answer of an index whose first reference has this number.
  Answer with_offset(std::int64_t index_offset) const;
};

/// Whether every index and distance is equal. If `found` is float32, the expected distances are
/// rounded to that first. A failure names the first query and rank that differ.
::testing::AssertionResult same(Answer const& found, Answer const& expected);

} // namespace kith::test
