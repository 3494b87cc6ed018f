#pragma once

#include "scan/round.hpp"

#include <optional>

namespace kith {

/// A round in which each query sees only its subset. The subsets that have enough queries are
/// prepared, each around a centre of its own and in `room` bytes at a time, and a work list takes
/// their queries past them. The other queries get every key.
///
/// Returns the number of those; or nothing, having done nothing, if the room is too small even to
/// sort the queries.
std::optional<std::int64_t> run_subset_round(Search const& search, Selection const& selection,
                                             Normalisation const& normalisation, Filter filter,
                                             Caution caution, std::int64_t room,
                                             Unproved const& unproved);

} // namespace kith
