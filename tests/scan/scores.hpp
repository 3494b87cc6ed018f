#pragma once

#include "filters/bounds.hpp"
#include "support/point_set.hpp"

#include <vector>

namespace kith::test {

/// What a filter makes of one pair.
struct PairScore {
  double key = 0;
  float score = 0;
  double exact = 0;     ///< The product of the prepared rows, in float64, if the filter has one.
  double magnitude = 0; ///< The sum of the absolute values of its terms.
};

struct Scores {
  Bounds bounds;
  std::vector<QueryTerms> terms;
  /// By query, then by reference. Empty for a query that does not fit the format.
  std::vector<std::vector<PairScore>> pairs;
};

/// Prepares both sets and lets every pair through a filter. With Filter::none, the scores are
/// those of a device that truncates each float32 sum instead of rounding it.
Scores score_all_pairs(PointSet const& references, PointSet const& queries, Options options,
                       Filter filter, Format const& format);

inline bool is_floating(Format const& format) {
  return format.half() || format.encoding == Encoding::float32;
}

} // namespace kith::test
