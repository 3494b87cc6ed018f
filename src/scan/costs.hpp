#pragma once

#include "scan/schedule.hpp"

namespace kith {

/// What the parts of a scan cost one query, in nanoseconds on a Hopper GPU or one x86-64 core.
/// They are fitted to Gaussian points, and only their ratios matter.
struct ScanCosts {
  ScanCosts(Shape const& shape, Encoding encoding);

  double pair;      ///< Filtering one reference.
  double candidate; ///< Listing one, and choosing among them.
  double key;
  double stage; ///< Starting one and tightening after it, besides any keys.
  /// How many times k references the filter cannot rule out.
  double surplus = 1;
};

} // namespace kith
