#pragma once

#include "query/search.hpp"
#include "scan/normalisation.hpp"

namespace kith {

/// Enough rows that each of a few hundred clusters has that many neighbours among them.
inline constexpr std::int64_t pilot_rows = 2048;
inline constexpr std::int64_t pilot_queries = 15;
inline constexpr std::int64_t pilot_neighbours = 6;

/// Searches a sample of the references for the neighbours of a few others, for a metric of
/// Form::squares. Of `search`, the queries and the destination do not count.
Pilot run_pilot(Search search, Normalisation const& normalisation);

} // namespace kith
