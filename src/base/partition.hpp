#pragma once

#include "base/arithmetic.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace kith {

/// `count` consecutive rows, from row `first` on.
struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }

  /// The rows that are also in `other`.
  Range within(Range other) const {
    std::int64_t const start = std::clamp(first, other.first, other.end());
    return {start, std::clamp(end(), start, other.end()) - start};
  }

  /// The same rows, numbered from the start of `outer`.
  Range relative_to(Range outer) const { return {first - outer.first, count}; }

  /// Part number `step` when these rows are taken `length` at a time. Empty past the end.
  Range part(std::int64_t step, std::int64_t length) const {
    return Range{first + step * length, length}.within(*this);
  }
};

/// The values of some rows.
template <class T>
std::vector<T> values_of(std::vector<T> const& all, Range rows, std::int64_t width = 1) {
  return {all.begin() + rows.first * width, all.begin() + rows.end() * width};
}

/// Consecutive rows, divided among ranks in rank order.
class Partition {
public:
  Partition() = default;

  /// From row 0 on, with the given number for each rank.
  explicit Partition(std::vector<std::int64_t> const& counts) : bounds_(counts.size() + 1) {
    std::partial_sum(counts.begin(), counts.end(), bounds_.begin() + 1);
  }

  /// Slices that differ by one row at most. Rank 0 has a largest.
  Partition(Range rows, int ranks) {
    for (std::int64_t rank = 0; rank <= ranks; ++rank) {
      bounds_.push_back(rows.first + rows.count / ranks * rank +
                        std::min(rank, rows.count % ranks));
    }
  }

  Range operator[](int rank) const {
    auto const at = static_cast<std::size_t>(rank);
    return {bounds_[at], bounds_[at + 1] - bounds_[at]};
  }

  bool operator==(Partition const& other) const { return bounds_ == other.bounds_; }

  Range whole() const { return {bounds_.front(), bounds_.back() - bounds_.front()}; }

private:
  std::vector<std::int64_t> bounds_;
};

} // namespace kith
