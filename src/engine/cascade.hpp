#pragma once

#include "engine/context.hpp"
#include "scan/balls.hpp"
#include "scan/prepared_subsets.hpp"

#include <functional>
#include <optional>

namespace kith {

/// The prepared copy of some references, and the rounds of rising precision that scan them.
class Cascade {
public:
  /// Workspace that search() takes from `bookkeeping`, for each query and besides: its subset, its
  /// ball, and two lists of pending queries in and out of clusters.
  static constexpr std::int64_t bytes_per_query =
      (2 + Balls::words_per_query + 4) * sizeof(std::int64_t);
  static constexpr std::int64_t fixed_bytes = 9 * Workspace::alignment;

  /// All but the tree.
  Built built() const;
  /// Whether preparing has shown that all their values are finite.
  bool saw_no_fault() const { return prepared_ && prepared_->all_fit; }

  /// Runs the pilot, and looks for clusters if the planner then wants them for this shape.
  void study(Context const& context, Search const& search, Shape const& shape);
  /// Only one copy is kept, so it replaces that for another filter.
  void prepare(ExecutionSpace const& space, References const& references, Filter filter);

  /// Answers every query, each by the first round that proves its list right, and waits for that.
  /// The destination is lists or a pool. Throws BadValue, and calls `check_references` first.
  void search(Context const& context, Search search, Method const& method, Workspace& bookkeeping,
              std::function<void()> const& check_references);

private:
  class Rounds;

  Normalisation const& normalisation(ExecutionSpace const& space, References const& references);
  void look_for_clusters(Context const& context, References const& references);
  void filter_rounds(Context const& context, Rounds& rounds, Filter filter);
  void subset_rounds(Context const& context, Rounds& rounds, Filter filter,
                     PreparedSubsets const* kept = nullptr);
  void keep_clusters(Context const& context, Search const& search);
  void cluster_round(Context const& context, Rounds& rounds);
  std::int64_t spare_bytes(Context const& context) const {
    return context.room_for_copies(kept_bytes_ + (balls_ ? balls_->bytes() : 0));
  }
  /// The same with the memory that is meant for a copy of all references, unless one is kept.
  std::int64_t room(Context const& context, References const& references) const {
    return spare_bytes(context) +
           (prepared_ ? 0 : context.planner->prepared_bytes(references.points.rows));
  }

  std::optional<Normalisation> normalisation_;
  std::optional<Pilot> pilot_;
  Filter filter_ = Filter::none;
  std::optional<PreparedReferences> prepared_;
  bool sought_clusters_ = false;
  bool mostly_clusters_ = false;
  std::optional<Balls> balls_;
  int cluster_rounds_ = 0;
  std::optional<PreparedSubsets> kept_clusters_;
  std::int64_t kept_bytes_ = 0;
};

} // namespace kith
