#pragma once

#include <kith/options.hpp>
#include <kith/points.hpp>

#include <cstddef>
#include <cstdint>

namespace kith {

class Workspace;

/// The bytes that MemorySpace can still give. On the host, a cgroup limit counts.
std::size_t free_device_memory();
std::size_t free_host_memory();

/// The working memory of a search: options.working_memory, or else a share of what is free.
std::size_t working_memory(Options const& options);

/// The parts of the working memory, in eighths. A Shard leaves `lists` to its caller, and the last
/// eighth is for further prepared copies.
enum class Share { staging = 1, lists = 2, scan = 4 };

/// How many of `count` queries to take at a time, if `workspace` needs `fixed` bytes and `each` for
/// every query. Batches are even. Returns 0 if not even one query fits the share.
std::int64_t batch_size(Options const& options, Share share, Workspace const& workspace,
                        std::int64_t count, std::int64_t each, std::int64_t fixed = 0);

/// The options as a Shard of such points will take them: with the canonical metric, and the filter
/// that will run. Throws if they are not valid.
Options resolve(Options options, ElementType type, std::int64_t dimension);

/// The device memory of a Shard, less its working memory and the references themselves.
std::size_t prepared_bytes(Options const& options, ElementType type, std::int64_t references,
                           std::int64_t dimension);

/// The least working memory with which a Shard finds lists of this length.
std::size_t least_working_memory(std::int64_t dimension, std::int64_t list_length);

/// Throws, naming the least that works, if options.working_memory is set below that.
void check_working_memory(Options const& options, std::int64_t dimension, std::int64_t list_length);

} // namespace kith
