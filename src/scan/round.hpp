#pragma once

#include "scan/refine.hpp"
#include "scan/schedule.hpp"

#include <kith/options.hpp>

namespace kith {

/// A search of some queries on the device. Each round tries to answer a selection of them.
struct Search {
  ExecutionSpace space;
  Options options;
  References references;
  Points queries;
  double const* thresholds; ///< May be null.
  Eligibility eligibility;
  Destination destination;
  RoundStatus* status;
  Workspace* workspace;
  double const* reaches = nullptr; ///< As in RefineTask.

  Shape shape(Selection const& selection) const {
    return {references.points.rows, selection.count, references.points.columns, destination.k,
            eligibility.share};
  }
};

/// Filters, refines, and appends to `unresolved` the queries whose lists are not proved right.
/// Returns false, having done nothing, if the working memory is too small for it.
bool run_filtered_round(Search const& search, Selection const& selection,
                        PreparedReferences const& prepared, Filter filter, Caution caution,
                        std::int64_t* unresolved);

/// Computes the key of every pair. It has no candidate lists, so it answers every query.
void run_unfiltered_round(Search const& search, Selection const& selection);

} // namespace kith
