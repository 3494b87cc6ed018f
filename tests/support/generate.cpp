#include "support/generate.hpp"

#include <cmath>

namespace kith::test {

// SplitMix64.
double Random::uniform() {
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

// Box and Muller's transform.
double Random::gaussian() {
  double const radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * M_PI * uniform());
}

std::int64_t Random::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(uniform() * static_cast<double>(high - low + 1));
}

PointSet gaussian(ElementType type, std::int64_t rows, std::int64_t columns, std::uint64_t seed,
                  double scale, double offset) {
  double const width = size_of(type) == 1 ? 40 : 1;
  double const middle = type == ElementType::uint8 ? 128 : 0;
  Random random(seed);
  PointSet points(type, rows, columns);
  points.fill([&](auto, auto) { return offset + scale * (middle + width * random.gaussian()); });
  return points;
}

PointSet grid(ElementType type, std::int64_t rows, std::int64_t columns, std::uint64_t seed,
              std::int64_t side) {
  Random random(seed);
  PointSet points(type, rows, columns);
  points.fill([&](auto, auto) { return static_cast<double>(random.between(0, side - 1)); });
  return points;
}

PointSet clusters(ElementType type, std::int64_t rows, std::int64_t columns, std::uint64_t seed,
                  std::int64_t count, double spread) {
  PointSet const centres = gaussian(ElementType::float64, count, columns, ~0ULL, spread);
  Random random(seed);
  PointSet points(type, rows, columns);
  points.fill([&](std::int64_t row, std::int64_t column) {
    return centres.at(row % count, column) + random.gaussian();
  });
  return points;
}

} // namespace kith::test
