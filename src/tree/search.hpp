#pragma once

#include "query/search.hpp"
#include "tree/eligible.hpp"

#include <vector>

namespace kith::tree {

/// Answers queries, and waits for that. Returns the numbers of those that it left, in order: those
/// that are out of range or have bad values, and those for which a scan is less work. `eligible` is
/// null unless the search is restricted.
std::vector<std::int64_t> search_tree(TreeView const& whole, EligibleTree const* eligible,
                                      Search const& search, Workspace& heaps);

} // namespace kith::tree
