#pragma once

#include "base/workspace.hpp"

namespace kith {

/// Whether rows follow one another with no gaps.
bool is_contiguous(Points const& points);

/// The size of the points as contiguous rows.
std::int64_t bytes_of(Points const& points);

/// Copies points on the host to contiguous rows there. It makes no call to Kokkos.
void copy_on_host(Points const& points, void* storage);

/// Copies points from anywhere to contiguous rows at `storage` on the device, and describes those.
Points copy_to_device(ExecutionSpace const& space, Points const& points, void* storage);

/// The bytes of a point.
inline std::int64_t point_bytes(ElementType type, std::int64_t dimension) {
  return dimension * static_cast<std::int64_t>(size_of(type));
}

/// Contiguous rows on the device, and the memory that holds them.
struct OwnedPoints {
  OwnedPoints() = default;
  /// Not yet filled.
  OwnedPoints(ExecutionSpace const& space, std::string const& label, ElementType type,
              std::int64_t rows, std::int64_t columns);

  Vector<char> storage;
  Points points;
};

/// Copies the points that `rows`, on the device, lists. The points are on the device too.
void gather_rows(ExecutionSpace const& space, Points const& points, std::int64_t const* rows,
                 OwnedPoints const& gathered);

/// The points themselves if the device can read them, or else a copy that takes over `staging`.
Points stage(ExecutionSpace const& space, Points const& points, Workspace& staging);

} // namespace kith
