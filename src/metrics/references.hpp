#pragma once

#include "base/views.hpp"
#include "metrics/metrics.hpp"

namespace kith {

/// The references as kernels see them. Someone else owns the memory.
struct References {
  Points points;                             ///< Contiguous rows on the device.
  RowStatistics const* statistics = nullptr; ///< Of each row, if the metric inspects rows.
  std::int64_t index_offset = 0;
  Definition definition;
  Parameters parameters;

  /// Turns a pack of a row into that of the point which a filter sees.
  KOKKOS_FORCEINLINE_FUNCTION void embed(Pack<double>& pack, std::int64_t first,
                                         RowStatistics const& of_row) const {
    dispatch(definition, [&](auto metric) {
      transform_pack<decltype(metric)>(pack, points.columns - first, of_row);
      metric.embed(pack);
    });
  }

  /// The same for a pack that it reads.
  KOKKOS_INLINE_FUNCTION Pack<double> embedded(std::int64_t row, std::int64_t first) const {
    Pack<double> pack = row_of(points, row).pack(first);
    if (statistics != nullptr) {
      embed(pack, first, statistics[row]);
    }
    return pack;
  }
};

/// Owns what a References points to.
class StoredReferences {
public:
  /// Copies the points unless they can be borrowed. Throws if the options do not suit them. Rows
  /// are checked only if the metric inspects them, which takes a pass anyway.
  StoredReferences(ExecutionSpace const& space, Points const& points, Options const& options);

  References const& view() const { return view_; }

private:
  Vector<char> points_;
  Vector<RowStatistics> statistics_;
  Vector<double> box_;
  References view_;
};

} // namespace kith
