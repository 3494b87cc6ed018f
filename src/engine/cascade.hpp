#pragma once

#include "engine/precision.hpp"
#include "scan/cluster_search.hpp"

#include <kith/result.hpp>

namespace kith {

/// The prepared copies of some references, and the rounds that search them.
class Cascade {
public:
  /// Workspace that search() takes from `bookkeeping`, for each query and besides.
  static constexpr std::int64_t bytes_per_query =
      2 * sizeof(std::int64_t) + ClusterSearch::bytes_per_query;
  static constexpr std::int64_t fixed_bytes = 5 * Workspace::alignment;

  /// Prepares the first precision, unless that is done or no filter serves.
  void prepare(ExecutionSpace const& space, References const& references, Filter filter);
  /// Instead, has searches go without a filter until it would have paid.
  void put_off_preparing() { spared_queries_ = queries_worth_preparing; }
  /// Null until it is prepared.
  PreparedReferences const* prepared() const { return prepared_ ? &*prepared_ : nullptr; }

  /// As Shard::lend().
  void lend(std::int64_t bytes) { lent_ = bytes; }

  /// Answers every query of a search, each by the cheapest round that proves its list right, and
  /// waits for that. Throws BadValue, with `first_query` added to the row.
  void search(Search search, std::int64_t first_query, Workspace& bookkeeping,
              Statistics& statistics);

private:
  class Rounds;

  /// The filter that takes the first precision.
  Filter first_filter(Filter filter) const;
  /// What further prepared copies may take now.
  std::int64_t spare_bytes(Options const& options) const;
  void filter_rounds(Rounds& rounds, Statistics& statistics);

  std::optional<PreparedReferences> prepared_;
  std::optional<TensorChoice> tensor_;
  std::optional<ClusterSearch> clusters_;
  std::int64_t lent_ = 0;
  std::int64_t spared_queries_ = 0;
  std::int64_t overflowed_ = 0; ///< Lists, in all first rounds so far.
};

} // namespace kith
