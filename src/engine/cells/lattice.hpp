#pragma once

// The geometry of one periodic cell. docs/cells.md has the proof of the margin.

#include "base/kokkos_compat.hpp"

namespace kith {

/// A query meets at most this many images of its cell.
inline constexpr double most_images = 1e6;
/// Points are wrapped by at most this many of each lattice vector.
inline constexpr double most_wraps = 0x1p20;
/// No key of smaller coordinates and vectors overflows.
inline constexpr double most_length = 1e100;

template <class T>
struct Triple {
  T values[3];

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) { return values[i]; }
  KOKKOS_FORCEINLINE_FUNCTION T operator[](int i) const { return values[i]; }
};

using Position = Triple<double>;
/// How many of each lattice vector, as they were given.
using Shift = Triple<std::int32_t>;

KOKKOS_FORCEINLINE_FUNCTION double dot(Position const& a, Position const& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// A lattice, by its given vectors and by a reduced basis. In that the cell is as compact as it can
/// be, so that a ball meets few of its images however skewed the given vectors are.
struct Lattice {
  /// Throws if the periodic vectors are not finite and independent.
  static Lattice of(double const* nine_numbers, Triple<bool> periodic);

  Position vectors[3] = {}; ///< As given; 0 if not periodic.
  double size = 0;          ///< The sum of their lengths.
  int dimensions = 0;       ///< How many are periodic.
  // For each vector of the reduced basis, shortest first, and zeros after the last:
  Position steps[3] = {}; ///< The whole numbers of given vectors that make it.
  Position duals[3] = {}; ///< A position's product with it is the fractional coordinate.
  Position lengths = {};
  Position planes = {}; ///< Cells crossed for each unit of distance: the length of the dual.

  /// The position plus `shift` times the given vectors.
  KOKKOS_FORCEINLINE_FUNCTION Position moved(Position at, Position const& shift) const {
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < 3; ++i) {
        at[axis] = ::fma(shift[i], vectors[i][axis], at[axis]);
      }
    }
    return at;
  }

  /// The one definition of the key in a cell. Swapping the points negates every step exactly, and
  /// in a rectangular cell it has the bits of the key in that box.
  KOKKOS_FORCEINLINE_FUNCTION double key(Position const& query, Position const& reference,
                                         Position const& shift) const {
    Position const d =
        moved({reference[0] - query[0], reference[1] - query[1], reference[2] - query[2]}, shift);
    // A GPU's compiler would fuse a plain product with the sum that follows it.
    return (::fma(d[0], d[0], 0.0) + ::fma(d[2], d[2], 0.0)) + ::fma(d[1], d[1], 0.0);
  }

  /// A shift in the reduced basis as one in the given. Returns false if it takes more than `most`.
  KOKKOS_FORCEINLINE_FUNCTION bool as_given(Position const& cells, double most,
                                            Shift& shift) const {
    for (int i = 0; i < 3; ++i) {
      Position const terms{cells[0] * steps[0][i], cells[1] * steps[1][i], cells[2] * steps[2][i]};
      if (!(::fabs(terms[0]) + ::fabs(terms[1]) + ::fabs(terms[2]) <= most)) {
        return false;
      }
      shift[i] = static_cast<std::int32_t>(terms[0] + terms[1] + terms[2]);
    }
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION Position fractional(Position const& at) const {
    return {dot(duals[0], at), dot(duals[1], at), dot(duals[2], at)};
  }

  /// Wrapping and rounding change no distance of about `reach` from the query by more.
  KOKKOS_FORCEINLINE_FUNCTION double margin(Position const& query, double reach) const {
    double const magnitude = ::fabs(query[0]) + ::fabs(query[1]) + ::fabs(query[2]);
    return 0x1p-46 * (most_wraps * size + magnitude + reach) + 1e-150;
  }

  /// How many cells a ball reaches along a vector of the reduced basis. In such a basis a nearest
  /// image is at most 3/2 away.
  KOKKOS_FORCEINLINE_FUNCTION double cells_reached(int i, double reach, bool only_nearest) const {
    return only_nearest ? ::fmin(reach * planes[i], 2.0) : reach * planes[i];
  }
};

} // namespace kith
