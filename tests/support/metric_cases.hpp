#pragma once

#include "support/point_set.hpp"

#include <kith/options.hpp>

#include <ostream>
#include <string>
#include <vector>

namespace kith::test {

/// A metric with its options.
struct MetricCase {
  std::string name;
  Options options;

  /// The dimension nearest to `wanted` that the metric takes.
  std::int64_t dimension(std::int64_t wanted) const;
  /// Makes any points valid for the metric, and changes those that are as little as it can.
  PointSet valid(PointSet const& points) const;
};

/// Every metric and variant.
std::vector<MetricCase> metric_cases();

inline std::ostream& operator<<(std::ostream& out, MetricCase const& metric) {
  return out << metric.name;
}

} // namespace kith::test
