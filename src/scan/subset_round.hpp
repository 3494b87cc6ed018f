#pragma once

#include "scan/prepared_subsets.hpp"
#include "scan/round.hpp"

#include <optional>

namespace kith {

/// Where a round of subsets gets them prepared.
struct SubsetSource {
  Normalisation const& normalisation;
  std::int64_t room;           ///< The bytes that it may take at a time.
  PreparedSubsets const* kept; ///< Null, or every subset that is worth filtering.
};

/// A round in which each query sees only its subset. The subsets that have enough queries are
/// prepared, and a work list takes their queries past them. The other queries get every key.
///
/// Returns the number of those; or nothing, having done nothing, if the room is too small.
std::optional<std::int64_t> run_subset_round(Search const& search, Selection const& selection,
                                             SubsetSource const& source, Filter filter,
                                             Caution caution, Unproved const& unproved);

} // namespace kith
