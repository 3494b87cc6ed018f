#pragma once

#include "query/search.hpp"
#include "tree/tree.hpp"

#include <vector>

namespace kith::tree {

/// Answers queries, and waits for that. Returns the numbers of those that it left, in order: those
/// that are out of range or have bad values, and those for which a scan is less work.
std::vector<std::int64_t> search_tree(TreeView const& tree, Search const& search,
                                      Workspace& workspace);

} // namespace kith::tree
