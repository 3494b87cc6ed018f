#pragma once

// Statistics of rows that come a part at a time, on any number of ranks. They rest on exact sums,
// so they do not depend on the parts. All of this is collective.

#include <kith/communicator.hpp>
#include <kith/points.hpp>
#include <kith/result.hpp>
#include <kith/source.hpp>

#include <functional>

namespace kith {

/// Calls a function with each part of this rank's rows and the number of its first, inside
/// Communicator::together.
using RowPass = std::function<void(std::function<void(Points const&, std::int64_t)> const&)>;

/// Over one part.
RowPass pass_over(Communicator const& comm, Points const& points, std::int64_t first);
/// Over this rank's slice of a source, which must outlive it.
RowPass pass_over(Communicator const& comm, ExecutionSpace const& space, RowSource const& source,
                  Progress const& progress);

Summary summary_of(Communicator const& comm, ExecutionSpace const& space, std::int64_t columns,
                   RowPass const& pass);

} // namespace kith
