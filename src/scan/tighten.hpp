#pragma once

#include "scan/refine.hpp"

namespace kith {

/// Raises each query's score threshold to the one for an upper bound on its `rank`-th best key so
/// far, and drops the candidates that fall below or are not eligible. A full list makes the score
/// threshold infinite, which leaves the query to a later round.
///
/// The bound comes from the score where the format gives one, and otherwise from keys.
void tighten(ExecutionSpace const& space, RefineTask const& batch, std::int64_t rank, int team_size,
             Workspace& workspace);

} // namespace kith
