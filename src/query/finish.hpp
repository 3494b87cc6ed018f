#pragma once

#include "base/kokkos_compat.hpp"
#include "query/neighbour.hpp"

#include <kith/options.hpp>
#include <kith/result.hpp>

#include <optional>

namespace kith {

/// What a caller asked for.
struct Request {
  Metric metric = Metric::euclidean; ///< As canonical_metric() gives it.
  std::int64_t k = 0;
  std::optional<Self> self = std::nullopt; ///< Set when the queries are the references.

  /// The length of the lists to search for: one more than k where a row will be taken out.
  std::int64_t list_length() const { return self == Self::exclude ? k + 1 : k; }

  /// Throws unless k is valid for this many references in all.
  void check(std::int64_t references) const;
};

/// Throws unless queries and references have the same number of columns.
void check_dimensions(std::int64_t references, std::int64_t queries);

/// Room for the result of some queries.
template <class Distance>
Neighbours<Distance> allocate_result(ExecutionSpace const& space, std::int64_t queries,
                                     std::int64_t k) {
  return {uninitialised<Matrix<std::int64_t>>(space, "Kith::Result::indices", queries, k),
          uninitialised<Matrix<Distance>>(space, "Kith::Result::distances", queries, k)};
}

/// Turns final lists of request.list_length() neighbours into rows of the result, and waits for it.
/// A self-search reorders the lists. Throws if a key overflowed or a distance does not fit.
///
/// `queries` are the points of these lists, and `first_query` is the number of the first of them:
/// in a self-search, its index as a reference.
template <class Distance>
void finish(ExecutionSpace const& space, Request const& request, Points const& queries,
            std::int64_t first_query, NeighbourLists const& lists,
            Neighbours<Distance> const& result);

} // namespace kith
