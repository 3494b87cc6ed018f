#pragma once

#include "query/eligibility.hpp"
#include "tree/tree.hpp"

#include <optional>

namespace kith::tree {

/// The tree that a restricted search walks. It has only the allowed references, and where queries
/// see their own group, those of a group together. Its nodes know their groups. Making it takes a
/// few passes over the whole tree, whose order it keeps otherwise.
class EligibleTree {
public:
  /// `whole` and what `eligibility` has of the references must outlive it.
  EligibleTree(ExecutionSpace const& space, TreeView const& whole, Eligibility const& eligibility);

  /// The most memory that it takes.
  static std::int64_t bytes(std::int64_t rows, int axes);

  TreeView const& view() const { return view_; }

  /// Copies an order of queries so that those of a group come together, as their references do.
  /// Takes order_bytes() from the workspace at most.
  void order_by_group(ExecutionSpace const& space, std::int64_t const* query_groups,
                      std::uint32_t const* from, std::uint32_t* to, std::int64_t count,
                      Workspace& workspace) const;

private:
  Vector<std::int64_t> ids_; ///< Of the groups, rising, if queries see their own.
  Vector<std::uint32_t> rows_;
  std::optional<Tree> part_;
  Vector<GroupRange> groups_;
  TreeView view_;
};

} // namespace kith::tree
