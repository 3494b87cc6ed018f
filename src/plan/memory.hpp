#pragma once

#include <kith/options.hpp>
#include <kith/points.hpp>

#include <cstddef>
#include <cstdint>

namespace kith {

/// The bytes that MemorySpace can still give. On the host, a cgroup limit counts.
std::size_t free_device_memory();
std::size_t free_host_memory();

/// The working memory of a search: options.working_memory, or else a share of what is free.
std::size_t working_memory(Options const& options);

/// The filter that Filter::automatic stands for. Throws if `wanted` cannot run here.
Filter resolve_filter(Filter wanted);

/// The device memory of a Shard, less its working memory and the references themselves.
std::size_t prepared_bytes(std::int64_t references, std::int64_t dimension, Filter filter);

/// The least working memory with which a Shard finds lists of this length.
std::size_t least_working_memory(std::int64_t dimension, std::int64_t list_length);

} // namespace kith
