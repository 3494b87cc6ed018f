#pragma once

#include "scan/round.hpp"
#include "tree/output.hpp"
#include "tree/tree.hpp"

namespace kith::tree {

/// The same destination for the queries from `first` on.
inline Destination from_query(Destination to, std::int64_t first) {
  to.lists += to.lists != nullptr ? first * to.k : 0;
  to.first_self += to.first_self >= 0 ? first : 0;
  to.pool.counts += to.pool.counts != nullptr ? first : 0;
  to.pool.starts += to.pool.starts != nullptr ? first : 0;
  return to;
}

/// Answers queries into the search's destination, or into `rows` if those are given, and waits for
/// that. Returns the numbers of the queries that it left, in order: those that are out of range or
/// have bad values, and those for which a scan is less work.
std::vector<std::int64_t> search_tree(TreeView const& tree, Search const& search,
                                      FinalRows const& rows, Workspace& workspace);

/// Answers the queries that the tree left, by the key of every pair.
/// Throws BadValue, with `first_query` added to the row.
void search_rest(Search search, std::vector<std::int64_t> const& queries, std::int64_t first_query,
                 Workspace& bookkeeping);

} // namespace kith::tree
