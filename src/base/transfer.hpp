#pragma once

#include "base/workspace.hpp"

namespace kith {

/// Whether rows follow one another with no gaps.
bool is_contiguous(Points const& points);

/// The size of the points as contiguous rows.
std::int64_t bytes_of(Points const& points);

/// Copies points from anywhere to contiguous rows at `storage` on the device, and describes those.
Points copy_to_device(ExecutionSpace const& space, Points const& points, void* storage);

/// The points themselves if the device can read them, or else a copy that takes over `staging`.
Points stage(ExecutionSpace const& space, Points const& points, Workspace& staging);

} // namespace kith
