#pragma once

#include "core/workspace.hpp"

namespace kith::tree {

/// Workspace that order_by_curve() takes.
std::int64_t order_bytes(std::int64_t count, int axes);

/// Lists the rows of `positions` along a Hilbert curve, copies of a position by rising row. Where
/// many share a cell, they get a curve of their own, so no outlier or cluster makes it too coarse.
void order_by_curve(ExecutionSpace const& space, float const* positions, std::int64_t count,
                    int axes, std::uint32_t* rows, Workspace& workspace);

} // namespace kith::tree
