#pragma once

// What the ranks of a DistributedIndex bring, checked against each other.

#include "base/partition.hpp"
#include "distributed/communicator.hpp"

#include <kith/options.hpp>
#include <kith/points.hpp>
#include <kith/restriction.hpp>

namespace kith {

/// The points of all ranks.
struct Shares {
  Points mine; ///< If empty, with the type and dimension of the others'.
  Partition rows;
};

/// Collective.
Shares agree_on(Communicator const& comm, Points mine, char const* what);

/// The indices of each rank's references. A merge needs every reference to have its own.
/// Collective.
std::vector<Range> agree_on_indices(Communicator const& comm, Range mine);

/// Throws if the allow-list names an index that is not among these.
void check_allowed(Restriction const& restriction, std::vector<Range> indices);

/// The same on all ranks. By default it leaves room for a node's ranks to share one device.
/// Collective.
std::int64_t agree_on_memory(Communicator const& comm, Options const& options);

} // namespace kith
