#pragma once

#include "scan/refine.hpp"

namespace kith {

/// Raises each query's cut to the one for an upper bound on its `rank`-th best key so far, and
/// drops the candidates that fall below or are not eligible. A full list makes the cut infinite,
/// which leaves the query to a later round.
///
/// If `groups` is not 0, the lists hold that many scores of a sample, and are left empty.
void tighten(ExecutionSpace const& space, RefineTask const& batch, Bounds const& bounds,
             QueryTerms const* terms, std::int64_t rank, int groups, int team_size);

} // namespace kith
