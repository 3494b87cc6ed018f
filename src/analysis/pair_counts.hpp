#pragma once

// Both give, for each of some rising thresholds, this rank's share of the pairs whose key is within
// it and above the one before. They are collective.

#include "analysis/trees.hpp"
#include "engine/batches.hpp"

namespace kith {

std::vector<std::int64_t> pairs_by_trees(Trees const& trees, QuerySet const& queries,
                                         std::vector<double> const& thresholds);

/// From the batches of a radius search that reaches the last threshold, in any metric.
std::vector<std::int64_t> pairs_by_lists(Communicator const& comm, ExecutionSpace const& space,
                                         Answering const& answer, Request const& request,
                                         Metric metric, std::vector<double> const& thresholds);

} // namespace kith
