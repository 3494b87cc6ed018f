#pragma once

#include "scan/eligibility.hpp"
#include "scan/prepare.hpp"

namespace kith {

/// Raises each query's cut to the one for an upper bound on its `rank`-th best key so far, and
/// drops the candidates that fall below. A full list makes the cut infinite, which leaves the
/// query to a later round.
///
/// If `groups` is not 0, the lists hold that many scores of a sample, and are left empty.
void tighten(ExecutionSpace const& space, Bounds const& bounds, PreparedQueries const& queries,
             CandidateLists const& lists, std::int64_t rank, int groups, int team_size);

/// Lowers the scores of candidates that their query may not have, so that tighten() drops them.
void strike_ineligible(ExecutionSpace const& space, Eligibility const& eligibility,
                       Selection const& batch, Scramble const& scramble,
                       CandidateLists const& lists, int team_size);

} // namespace kith
