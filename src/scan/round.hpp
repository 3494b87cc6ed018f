#pragma once

#include "scan/refine.hpp"
#include "scan/schedule.hpp"

namespace kith {

/// Filters and refines the selected queries, and reports those whose lists are not proved right.
/// Returns false, having done nothing, if the working memory is too small for it.
bool run_filtered_round(Search const& search, Selection const& selection,
                        PreparedReferences const& prepared, Filter filter, Caution caution,
                        Unproved const& unproved);

} // namespace kith
