#include "engine/cells/lattice.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace kith {
namespace {

/// In a thinner cell the margin would span whole cells.
constexpr double least_thickness = 0x1p-22;

double length_of(Position const& a) {
  return std::sqrt(dot(a, a));
}

Position scaled(Position const& a, double factor) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
}

Position less(Position const& a, double times, Position const& b) {
  return {a[0] - times * b[0], a[1] - times * b[1], a[2] - times * b[2]};
}

Position cross(Position const& a, Position const& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// The duals of the first `count` vectors of the basis, within the space that these span.
std::array<Position, 3> duals_of(Lattice const& lattice, int count) {
  std::array<Position, 3> units{};
  for (int i = 0; i < count; ++i) {
    units[i] = scaled(lattice.moved({}, lattice.steps[i]), 1 / lattice.lengths[i]);
  }
  if (count == 1) {
    return {scaled(units[0], 1 / lattice.lengths[0])};
  }
  if (count == 2) {
    units[2] = cross(units[0], units[1]);
  }
  std::array<Position, 3> duals{};
  for (int i = 0; i < count; ++i) {
    Position const normal = cross(units[(i + 1) % 3], units[(i + 2) % 3]);
    duals[i] = scaled(normal, 1 / (dot(normal, units[i]) * lattice.lengths[i]));
  }
  return duals;
}

void sort_by_length(Lattice& lattice) {
  auto const length = [&](Position const& steps) { return length_of(lattice.moved({}, steps)); };
  std::stable_sort(lattice.steps, lattice.steps + lattice.dimensions,
                   [&](Position const& a, Position const& b) { return length(a) < length(b); });
  for (int i = 0; i < lattice.dimensions; ++i) {
    lattice.lengths[i] = length(lattice.steps[i]);
    Position const& steps = lattice.steps[i];
    if (!(lattice.lengths[i] > least_thickness * lattice.size) ||
        std::max({std::fabs(steps[0]), std::fabs(steps[1]), std::fabs(steps[2])}) > most_wraps) {
      throw Error("the cell is singular: its periodic vectors are zero or depend on each other, or "
                  "nearly so. Correct them, or mark a vector as not periodic.");
    }
  }
}

/// Takes from vector `last` the nearest point in the lattice of those before it, which are reduced.
bool shorten(Lattice& lattice, int last) {
  Position const before = lattice.steps[last];
  Position const vector = lattice.moved({}, before);
  auto const duals = duals_of(lattice, last);
  double least = lattice.lengths[last] * (1 - 0x1p-40); // Rounding must not make it go in circles.
  bool shortened = false;
  for (int corner = 0; corner < 1 << last; ++corner) {
    Position steps = before;
    for (int i = 0; i < last; ++i) {
      steps = less(steps, std::floor(dot(duals[i], vector)) + (corner >> i & 1), lattice.steps[i]);
    }
    if (double const length = length_of(lattice.moved({}, steps)); length < least) {
      least = length;
      lattice.steps[last] = steps;
      shortened = true;
    }
  }
  return shortened;
}

} // namespace

Lattice Lattice::of(double const* nine_numbers, Triple<bool> periodic) {
  Lattice lattice;
  for (int i = 0; i < 3; ++i) {
    if (!periodic[i]) {
      continue;
    }
    for (int axis = 0; axis < 3; ++axis) {
      double const value = lattice.vectors[i][axis] = nine_numbers[3 * i + axis];
      if (!(std::fabs(value) <= most_length)) {
        throw Error(fmt::format("the cell holds {}. Its numbers must be finite, and at most {}.",
                                value, most_length));
      }
    }
    lattice.size += length_of(lattice.vectors[i]);
    lattice.steps[lattice.dimensions++][i] = 1;
  }
  // The greedy reduction, which in up to four dimensions is Minkowski's.
  do {
    sort_by_length(lattice);
  } while ((lattice.dimensions > 1 && shorten(lattice, 1)) ||
           (lattice.dimensions > 2 && shorten(lattice, 2)));
  auto const duals = duals_of(lattice, lattice.dimensions);
  for (int i = 0; i < 3; ++i) {
    lattice.duals[i] = duals[i];
    lattice.planes[i] = length_of(duals[i]);
  }
  return lattice;
}

} // namespace kith
