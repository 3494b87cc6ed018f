#include "support/answer.hpp"

namespace kith::test {

Answer Answer::slice(std::int64_t first, std::int64_t count) const {
  std::int64_t const begin = first * k;
  std::int64_t const end = begin + count * k;
  return {k,
          {indices.begin() + begin, indices.begin() + end},
          {distances.begin() + begin, distances.begin() + end},
          float32};
}

Answer Answer::with_offset(std::int64_t index_offset) const {
  Answer moved = *this;
  for (std::int64_t& index : moved.indices) {
    index += index_offset;
  }
  return moved;
}

::testing::AssertionResult same(Answer const& found, Answer const& expected) {
  if (found.k != expected.k || found.indices.size() != expected.indices.size() ||
      found.distances.size() != expected.distances.size()) {
    return ::testing::AssertionFailure()
           << found.indices.size() << " neighbours with k = " << found.k << ", but expected "
           << expected.indices.size() << " with k = " << expected.k;
  }
  for (std::size_t i = 0; i < found.indices.size(); ++i) {
    double const distance =
        found.float32 ? static_cast<float>(expected.distances[i]) : expected.distances[i];
    if (found.indices[i] != expected.indices[i] || found.distances[i] != distance) {
      auto const k = static_cast<std::size_t>(found.k);
      return ::testing::AssertionFailure()
             << "query " << i / k << ", rank " << i % k << ": reference " << found.indices[i]
             << " at " << found.distances[i] << ", but expected " << expected.indices[i] << " at "
             << distance;
    }
  }
  return ::testing::AssertionSuccess();
}

} // namespace kith::test
