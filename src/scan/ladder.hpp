#pragma once

#include "scan/round.hpp"

#include <kith/result.hpp>

namespace kith {

/// Workspace that climb_ladder() takes from `bookkeeping`, for each query and besides.
inline constexpr std::int64_t ladder_bytes_per_query = 2 * sizeof(std::int64_t);
inline constexpr std::int64_t ladder_fixed_bytes = 4 * Workspace::alignment;

/// Answers every query of a search, each by the cheapest round that proves its list right, and
/// waits for that. `prepared` is for options.filter; with none, no filter is used.
/// Throws BadValue, with `first_query` added to the row.
void climb_ladder(Search search, PreparedReferences const* prepared, std::int64_t first_query,
                  Workspace& bookkeeping, Statistics& statistics);

} // namespace kith
