#pragma once

// What a caller may get wrong in a request. Nothing here is collective.

#include "base/partition.hpp"

#include <kith/request.hpp>

#include <optional>
#include <vector>

namespace kith {

/// Throws unless k is valid for this many references in all.
void check_k(std::int64_t k, std::optional<Self> self, std::int64_t references);

/// Throws unless a request's maximum distance suits it, and this many queries.
void check_max_distance(Options options, Request const& request, std::int64_t queries);

/// Throws unless queries and references have the same number of columns.
void check_dimensions(std::int64_t references, std::int64_t queries);

/// Throws unless there is a group for each of these references and queries, where groups matter.
void check_groups(Restriction const& restriction, std::int64_t references, std::int64_t queries,
                  std::optional<Self> self);

/// Throws if the allow-list names an index that is not among those of the ranks.
void check_allowed(Restriction const& restriction, std::vector<Range> indices);

} // namespace kith
