#pragma once

#include "core/row.hpp"

#include <kith/options.hpp>

namespace kith {

/// The references as kernels see them. Someone else owns the memory.
struct References {
  Points points;                   ///< Contiguous rows on the device.
  double const* lengths = nullptr; ///< Of each row; null unless the metric normalises.
  std::int64_t index_offset = 0;
  Metric metric = Metric::euclidean;

  KOKKOS_INLINE_FUNCTION double length(std::int64_t row) const {
    return lengths != nullptr ? lengths[row] : 1;
  }
};

} // namespace kith
