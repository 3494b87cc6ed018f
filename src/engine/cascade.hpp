#pragma once

#include "engine/context.hpp"
#include "scan/cluster_search.hpp"

#include <optional>

namespace kith {

/// The prepared copies of some references, and the rounds of rising precision that scan them.
class Cascade {
public:
  /// Workspace that search() takes from `bookkeeping`, for each query and besides.
  static constexpr std::int64_t bytes_per_query =
      2 * sizeof(std::int64_t) + ClusterSearch::bytes_per_query;
  static constexpr std::int64_t fixed_bytes = 5 * Workspace::alignment;

  /// The filter that the references are prepared for.
  Filter filter() const { return prepared_ ? filter_ : Filter::none; }
  /// Whether preparing has shown that all their values are finite.
  bool saw_no_fault() const { return prepared_ && prepared_->all_fit; }

  /// Only one copy is kept, so it replaces that for another filter.
  void prepare(ExecutionSpace const& space, References const& references, Filter filter);

  /// Answers every query, each by the first round that proves its list right, and waits for that.
  /// The destination is lists or a pool. Throws BadValue.
  void search(Context const& context, Search const& search, Filter filter, Workspace& bookkeeping);

private:
  class Rounds;

  void filter_rounds(Context const& context, Rounds& rounds, Filter filter);
  void cluster_round(Context const& context, Rounds& rounds);
  std::int64_t spare_bytes(Context const& context) const {
    return context.room_for_copies(clusters_ ? clusters_->bytes() : 0);
  }

  Filter filter_ = Filter::none;
  std::optional<PreparedReferences> prepared_;
  std::optional<ClusterSearch> clusters_;
};

} // namespace kith
