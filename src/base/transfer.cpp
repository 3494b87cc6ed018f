#include "base/transfer.hpp"

#include "base/copy_bytes.hpp"
#include "base/upload.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace kith {
namespace {

constexpr std::int64_t staging_bytes = 4 << 20;

template <class T>
KOKKOS_INLINE_FUNCTION T element_of(Points const& points, std::int64_t row, std::int64_t column) {
  return static_cast<T const*>(
      points.data)[row * points.row_stride + column * points.column_stride];
}

template <class T>
void gather_on_device(ExecutionSpace const& space, Points const& points, T* out) {
  Kokkos::parallel_for(
      "Kith::Transfer::gather", range(space, points.rows * points.columns),
      KOKKOS_LAMBDA(std::int64_t i) {
        out[i] = element_of<T>(points, i / points.columns, i % points.columns);
      });
}

template <class T>
void gather_on_host(ExecutionSpace const& space, Points const& points, T* out) {
  std::int64_t const step = std::max<std::int64_t>(1, staging_bytes / bytes_of(points.slice(0, 1)));
  std::vector<T> staging;
  for (std::int64_t first = 0; first < points.rows; first += step) {
    Points const part = points.slice(first, std::min(step, points.rows - first));
    staging.clear();
    for (std::int64_t row = 0; row < part.rows; ++row) {
      for (std::int64_t column = 0; column < part.columns; ++column) {
        staging.push_back(element_of<T>(part, row, column));
      }
    }
    upload_bytes(space, staging.data(), out + first * points.columns, bytes_of(part));
    space.fence();
  }
}

} // namespace

bool is_contiguous(Points const& points) {
  return (points.columns <= 1 || points.column_stride == 1) &&
         (points.rows <= 1 || points.row_stride == points.columns);
}

std::int64_t bytes_of(Points const& points) {
  return points.rows * points.columns * static_cast<std::int64_t>(size_of(points.type));
}

void advise_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) {
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE); // Only advice, so it may fail.
  }
#endif
}

Points copy_to_device(ExecutionSpace const& space, Points const& points, void* storage) {
  Points copy(storage, points.type, points.rows, points.columns);
  copy.on_device = true;
  if (bytes_of(points) == 0) {
    return copy;
  }
  if (!is_contiguous(points)) {
    visit(points.type, [&](auto element) {
      auto* const out = static_cast<decltype(element)*>(storage);
      points.on_device ? gather_on_device(space, points, out) : gather_on_host(space, points, out);
    });
  } else if (points.on_device) {
    copy_bytes<MemorySpace, MemorySpace>(space, storage, points.data, bytes_of(points));
  } else {
    upload_bytes(space, points.data, storage, bytes_of(points));
  }
  return copy;
}

Points stage(ExecutionSpace const& space, Points const& points, Workspace& staging) {
  if (points.on_device) {
    return points;
  }
  staging.reset(space, bytes_of(points));
  return copy_to_device(space, points, staging.take<char>(bytes_of(points)));
}

} // namespace kith
