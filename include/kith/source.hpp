#pragma once

#include <kith/element.hpp>

#include <cstdint>
#include <functional>

namespace kith {

/// Rows that are read when they are needed, such as those of a file, and so need not fit in memory.
/// Among ranks it describes all rows: each rank gives the same, and reads only its part.
struct RowSource {
  ElementType type = ElementType::float32;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// Copies `count` rows, from row `first` on, to contiguous rows in host memory. It may be called
  /// on another thread, one call at a time, and must not use Kokkos or MPI.
  std::function<void(std::int64_t first, std::int64_t count, void* out)> read{};
};

/// Hears how many queries are done, about twice a second, and returns false to stop the work, which
/// then throws Cancelled. All ranks call it at the same points, and any of them can stop all.
using Progress = std::function<bool(double done)>;

} // namespace kith
