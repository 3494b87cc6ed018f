#pragma once

#include "support/point_set.hpp"

#include <cstdint>

namespace kith::test {

/// A seeded stream of numbers that does not depend on the standard library's distributions.
class Random {
public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// From 0 up to, but not including, 1.
  double uniform();
  double gaussian();
  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high);

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<std::int64_t>(choices.size()) - 1)];
  }

private:
  std::uint64_t state_;
};

/// offset + scale * N(0, 1) in each coordinate. For int8 and uint8, N(0, 1) is first spread over
/// the type's range.
PointSet gaussian(ElementType type, std::int64_t rows, std::int64_t columns, std::uint64_t seed,
                  double scale = 1, double offset = 0);

/// Whole numbers from 0 to side - 1, so that many keys tie.
PointSet grid(ElementType type, std::int64_t rows, std::int64_t columns, std::uint64_t seed,
              std::int64_t side);

/// Gaussian clusters of width 1, with centres `spread` apart. Every seed has the same centres.
PointSet clusters(ElementType type, std::int64_t rows, std::int64_t columns, std::uint64_t seed,
                  std::int64_t count, double spread);

} // namespace kith::test
