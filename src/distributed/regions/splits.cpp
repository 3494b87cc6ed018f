#include "distributed/regions/splits.hpp"

#include "base/narrow.hpp"

#include <algorithm>

namespace kith::regions {
namespace {

struct Sampled {
  float const* position;
  std::uint32_t lot;
};

using Iterator = std::vector<Sampled>::iterator;

/// By the spread of the middle three quarters, which no outlier changes.
int widest_axis(Iterator first, Iterator last, int axes) {
  std::vector<float> spreads;
  for (int axis = 0; axis < axes; ++axis) {
    std::vector<float> values;
    for (std::ptrdiff_t i = 0; i < last - first; i += (last - first) / 256 + 1) {
      values.push_back(first[i].position[axis]);
    }
    std::sort(values.begin(), values.end());
    std::size_t const tail = values.size() / 8;
    spreads.push_back(values[values.size() - 1 - tail] - values[tail]);
  }
  return narrow<int>(std::max_element(spreads.begin(), spreads.end()) - spreads.begin());
}

void bisect(Iterator first, Iterator last, int axes, Split split, std::vector<Split>& splits) {
  int const lower = split.ranks / 2;
  auto const middle = first + (last - first) * lower / split.ranks;
  if (lower > 0 && first != last) {
    int const axis = split.axis = widest_axis(first, last, axes);
    std::nth_element(first, middle, last, [axis](Sampled const& a, Sampled const& b) {
      return std::pair(a.position[axis], a.lot) < std::pair(b.position[axis], b.lot);
    });
    split.value = middle->position[axis];
    split.lot = middle->lot;
  }
  splits.push_back(split);
  if (lower > 0) {
    bisect(first, middle, axes, {split.first_rank, lower}, splits);
    bisect(middle, last, axes, {split.first_rank + lower, split.ranks - lower}, splits);
  }
}

} // namespace

std::vector<Split> choose_splits(std::vector<float> const& positions, int axes, int ranks) {
  std::vector<Sampled> sample;
  for (std::size_t at = 0; at < positions.size(); at += narrow<std::size_t>(axes)) {
    sample.push_back({&positions[at], lot_of(narrow<std::int64_t>(sample.size()))});
  }
  std::vector<Split> splits;
  bisect(sample.begin(), sample.end(), axes, {0, ranks}, splits);
  return splits;
}

} // namespace kith::regions
