#pragma once

#include <cstdint>

namespace kith {

/// The bytes that MemorySpace can still give, with those that the pool would give back for it.
std::int64_t free_device_memory();
/// A cgroup's limit counts.
std::int64_t free_host_memory();

} // namespace kith
