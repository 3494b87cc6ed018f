#pragma once

#include "scan/normalisation.hpp"

namespace kith {

/// A ball around references that are much closer to each other than to a normalisation's centre.
struct Cluster {
  std::vector<double> centre; ///< In whole packs.
  double width = 0; ///< The root mean square distance of its sampled rows from the centre.
  double radius = 0;
};

/// No computed distance is off by this part of a cluster's radius.
inline constexpr double cluster_margin = 0x1p-20;

/// The large clusters that a sample within `spare_bytes` shows. Their balls are apart by more than
/// the margin.
std::vector<Cluster> find_clusters(ExecutionSpace const& space, References const& references,
                                   Normalisation const& normalisation, std::int64_t spare_bytes);

} // namespace kith
