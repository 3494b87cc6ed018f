#pragma once

#include "base/union_find.hpp"
#include "base/views.hpp"
#include "query/neighbour.hpp"
#include "tree/tree.hpp"

namespace kith::tree {

/// The sets of a tree's core points that are linked by keys within a threshold. The tree may be
/// empty. Queries are on the device, and may be the tree's references. Calls may leave work queued.
class Components {
public:
  Components(ExecutionSpace const& space, TreeView const& tree, double threshold)
      : space_(space), tree_(tree), threshold_(threshold) {}

  /// The references within the threshold of each query. It stops counting at `enough`.
  Vector<std::int64_t> count(Points const& queries, std::int64_t enough) const;

  /// Joins the rows that have at least `enough` in `counts`, or without those all. The calls below
  /// come after it.
  void join(std::int64_t const* counts, std::int64_t enough);

  /// For each row, the lowest in its set; -1 unless it is a core point.
  Vector<std::int64_t> lowest_rows() const;

  // These take a label for each query, which is negative unless it is a core point.

  /// Joins what is within the threshold of the same core query. Gives each a row of that, or -1.
  Vector<std::int64_t> join_through(Points const& queries, std::int64_t const* labels) const;

  /// For each of the other queries the nearest core point within the threshold, by its row.
  Vector<Neighbour> nearest_core(Points const& queries, std::int64_t const* labels) const;

private:
  ExecutionSpace space_;
  TreeView tree_;
  double threshold_;
  Vector<std::int32_t> parents_; ///< By place.
  Vector<std::int32_t> members_; ///< For each node, a place in the set of all its core points.
};

} // namespace kith::tree
