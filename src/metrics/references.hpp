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
