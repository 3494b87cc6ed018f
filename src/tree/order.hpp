#pragma once

#include "base/workspace.hpp"
#include "tree/placement.hpp"

namespace kith::tree {

/// Workspace that order_by_curve() takes.
std::int64_t order_bytes(std::int64_t count, int axes);

/// Lists the rows of `positions` along a Hilbert curve, copies of a position by rising row. Where
/// many share a bin, they get a curve of their own, so no outlier or cluster makes it too coarse.
/// If `finely`, those curves are of the points themselves, and their positions may be overwritten.
/// Returns whether any were.
bool order_by_curve(ExecutionSpace const& space, Placement const& placement, Points const& points,
                    bool finely, float* positions, std::uint32_t* rows, Workspace& workspace);

} // namespace kith::tree
