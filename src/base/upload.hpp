#pragma once

#include "base/kokkos_compat.hpp"

namespace kith {

/// Copies bytes from the host to the device, in the order of the work on `space`.
void upload_bytes(ExecutionSpace const& space, void const* from, void* to, std::int64_t bytes);

} // namespace kith
