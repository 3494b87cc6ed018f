#pragma once

#include "base/views.hpp"
#include "tree/tree.hpp"

#include <vector>

namespace kith::tree {

/// Counts the pairs of queries and a tree's references between rising thresholds. The tree may be
/// empty. Calls wait for their work.
class PairCounter {
public:
  PairCounter(ExecutionSpace const& space, TreeView const& tree,
              std::vector<double> const& thresholds);

  /// Of queries on the device, with checked values.
  void add(Points const& queries);
  /// Of two references, in both orders. Each pair is in one of `parts`.
  void add_own(std::int64_t part, std::int64_t parts);

  /// For each threshold, the pairs whose key is within it and above the one before.
  std::vector<std::int64_t> const& counts() const { return counts_; }

private:
  /// Takes these places of the order. Without one, those of the tree.
  void count(Points const& queries, std::uint32_t const* order, Range places);

  ExecutionSpace space_;
  TreeView tree_;
  Vector<double> thresholds_;
  Vector<float> reaches_; ///< For each threshold the inner, and then for each the outer.
  std::vector<std::int64_t> counts_;
};

} // namespace kith::tree
