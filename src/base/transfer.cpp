#include "base/transfer.hpp"

#include "base/copy_bytes.hpp"
#include "base/upload.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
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

/// A word is an element, or several of them if the columns are adjacent.
template <class Word>
void gather_words(ExecutionSpace const& space, Points const& points, std::int64_t const* rows,
                  OwnedPoints const& gathered) {
  auto const size = static_cast<std::int64_t>(size_of(points.type));
  std::int64_t const width = points.columns * size / std::int64_t{sizeof(Word)};
  std::int64_t const row_step = points.row_stride * size;
  std::int64_t const word_step = points.column_stride * std::int64_t{sizeof(Word)};
  auto const* const from = static_cast<char const*>(points.data);
  auto* const to = reinterpret_cast<Word*>(gathered.storage.data());
  // A CPU's thread takes a whole row, and a GPU's a word.
  std::int64_t const threads = on_gpu ? width : 1;
  Kokkos::parallel_for(
      "Kith::Transfer::gather_rows", range(space, gathered.points.rows * threads),
      KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const row = i / threads;
        for (std::int64_t word = i % threads; word < width; word += threads) {
          to[row * width + word] =
              *reinterpret_cast<Word const*>(from + rows[row] * row_step + word * word_step);
        }
      });
}

struct alignas(16) WideWord {
  char bytes[16];
};

void gather_on_host(ExecutionSpace const& space, Points const& points, char* out) {
  std::int64_t const row_bytes = point_bytes(points.type, points.columns);
  std::int64_t const step = std::clamp<std::int64_t>(staging_bytes / row_bytes, 1, points.rows);
  std::vector<char> staging(static_cast<std::size_t>(step * row_bytes));
  for (std::int64_t first = 0; first < points.rows; first += step) {
    Points const part = points.slice(first, std::min(step, points.rows - first));
    copy_on_host(part, staging.data());
    upload_bytes(space, staging.data(), out + first * row_bytes, bytes_of(part));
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

void copy_on_host(Points const& points, void* storage) {
  if (is_contiguous(points)) {
    std::memcpy(storage, points.data, static_cast<std::size_t>(bytes_of(points)));
    return;
  }
  visit(points.type, [&](auto element) {
    auto* out = static_cast<decltype(element)*>(storage);
    for (std::int64_t row = 0; row < points.rows; ++row) {
      for (std::int64_t column = 0; column < points.columns; ++column) {
        *out++ = element_of<decltype(element)>(points, row, column);
      }
    }
  });
}

Points copy_to_device(ExecutionSpace const& space, Points const& points, void* storage) {
  Points copy(storage, points.type, points.rows, points.columns);
  copy.on_device = true;
  if (bytes_of(points) == 0) {
    return copy;
  }
  if (!is_contiguous(points) && !points.on_device) {
    gather_on_host(space, points, static_cast<char*>(storage));
  } else if (!is_contiguous(points)) {
    visit(points.type, [&](auto element) {
      gather_on_device(space, points, static_cast<decltype(element)*>(storage));
    });
  } else if (points.on_device) {
    copy_bytes<MemorySpace, MemorySpace>(space, storage, points.data, bytes_of(points));
  } else {
    upload_bytes(space, points.data, storage, bytes_of(points));
  }
  return copy;
}

OwnedPoints::OwnedPoints(ExecutionSpace const& space, std::string const& label, ElementType type,
                         std::int64_t rows, std::int64_t columns)
    : storage(uninitialised<Vector<char>>(space, label, rows * point_bytes(type, columns))),
      points(storage.data(), type, rows, columns) {
  points.on_device = true;
}

void gather_rows(ExecutionSpace const& space, Points const& points, std::int64_t const* rows,
                 OwnedPoints const& gathered) {
  auto const places = reinterpret_cast<std::intptr_t>(points.data) |
                      point_bytes(points.type, points.columns) |
                      point_bytes(points.type, points.row_stride);
  if (points.column_stride == 1 && places % 16 == 0) {
    gather_words<WideWord>(space, points, rows, gathered);
  } else {
    visit(points.type,
          [&](auto element) { gather_words<decltype(element)>(space, points, rows, gathered); });
  }
}

Points stage(ExecutionSpace const& space, Points const& points, Workspace& staging) {
  if (points.on_device) {
    return points;
  }
  staging.reset(space, bytes_of(points));
  return copy_to_device(space, points, staging.take<char>(bytes_of(points)));
}

} // namespace kith
