#pragma once

// What the tree costs, in the nanoseconds of a Machine. The figures are fitted to uniform points.

#include "base/machine.hpp"
#include "query/search.hpp"

namespace kith::tree {

double building_cost(Machine const& machine, Shape const& shape, Metric metric);

/// For all queries, with the tree built.
double search_cost(Machine const& machine, Shape const& shape, Metric metric);

} // namespace kith::tree
