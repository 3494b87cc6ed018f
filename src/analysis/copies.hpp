#pragma once

#include "analysis/summary.hpp"

#include <optional>

namespace kith {

using HostMask = Kokkos::View<bool*, Kokkos::HostSpace>;

/// A mask of `rows` rows that leaves out rows of this rank which follow `kept` others of the same
/// bytes. It looks for those in a table of about `bytes`, and may miss rare ones. No rank gets a
/// mask if it would spare only a few pairs for each of the `total` points. Collective.
std::optional<HostMask> without_copies(Communicator const& comm, ExecutionSpace const& space,
                                       RowPass const& pass, std::int64_t rows, std::int64_t total,
                                       std::int64_t kept, std::int64_t bytes);

} // namespace kith
