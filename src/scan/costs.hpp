#pragma once

// What a scan costs, in the nanoseconds of a Machine. The figures are fitted to Gaussian points.

#include "filters/table.hpp"
#include "query/search.hpp"

namespace kith {

/// The parts of a filtered scan, for one query.
struct ScanCosts {
  ScanCosts(Machine const& its_machine, Shape const& shape, Filter filter, Definition definition);

  Machine machine;
  Format format;
  double pair;      ///< Filtering one reference.
  double candidate; ///< Listing one, and choosing among them.
  double key;
  double stage; ///< Starting one and tightening after it, besides any keys.
  /// How many times k references the filter cannot rule out.
  double surplus = 1;
};

/// For all queries, with the references prepared. Filter::none takes the key of every pair.
double scan_cost(Machine const& machine, Shape const& shape, Filter filter, Definition definition);

double preparing_cost(Machine const& machine, Shape const& shape, Filter filter);

/// Whether the filter can rule out enough pairs to be of use, even if it is prepared.
bool is_worth_filtering(Machine const& machine, Shape const& shape, Filter filter);

} // namespace kith
