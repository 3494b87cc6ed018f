#pragma once

#include <cstdint>

namespace kith {

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit;
}

constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return divide_up(count, unit) * unit;
}

/// The greatest count from `least` to `most` that `fits`, or else `least`.
template <class Predicate>
std::int64_t greatest(std::int64_t least, std::int64_t most, Predicate fits) {
  if (least < most && fits(most)) {
    return most;
  }
  while (least < most) {
    std::int64_t const middle = most - (most - least) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

} // namespace kith
