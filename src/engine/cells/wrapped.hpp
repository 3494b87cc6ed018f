#pragma once

// References are wrapped into their cell once. Each query has an image for every shift of the cell
// that its ball reaches. Both are then plain points in open space.

#include "engine/cells/cells.hpp"
#include "engine/shard.hpp"

namespace kith {

/// A point of up to three columns.
KOKKOS_FORCEINLINE_FUNCTION Position position_of(Points const& points, std::int64_t row) {
  Position at{};
  for (int axis = 0; axis < points.columns; ++axis) {
    at[axis] = coordinate_of(points, row, axis);
  }
  return at;
}

/// A reference as it was given. Its wrapped point is that less `wrap` times the lattice vectors.
struct Site {
  Position at;
  Shift wrap;
};

/// The references of a shard, each in the reduced cell of its lattice.
struct WrappedReferences {
  static constexpr std::int64_t bytes_each = sizeof(Site) + sizeof(Position);

  /// Throws BadValue.
  WrappedReferences(Context const& context, Shard& given, RestrictedRows const& restricted);

  Vector<Site> sites;
  std::optional<Shard> shard; ///< Of the wrapped points, with the same indices.
};

/// Throws BadValue unless all points, which are on the device, can be wrapped.
void check_wrapping(Context const& context, Points const& points, std::int64_t const* groups,
                    Role role, std::int64_t first_row);

/// The offset of each query's images among those of all, and their total. A query's threshold says
/// how far it reaches; without thresholds it has only its wrapped point. Throws if one has too
/// many.
Vector<std::int64_t> count_images(Context const& context, Queries const& queries);

/// The images of some queries, as queries. Their thresholds take in the margin.
struct QueryImages {
  static constexpr std::int64_t bytes_each = 80; ///< With what their search keeps of each.

  /// `offsets` are these queries' part of count_images(), and `total` their number of images.
  QueryImages(Context const& context, Queries const& queries, std::int64_t const* offsets,
              std::int64_t total);

  /// The first image of a query.
  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t start(std::int64_t const* offsets,
                                                        std::int64_t query) {
    return offsets[query] - offsets[0];
  }

  OwnedQueries images;
  Vector<double> thresholds;
  Vector<Shift> wraps; ///< As in a Site.
};

} // namespace kith
