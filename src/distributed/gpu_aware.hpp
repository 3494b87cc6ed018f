#pragma once

// When MPI can be handed GPU memory without being told that it can.

#include "base/devices.hpp"

#include <algorithm>

namespace kith {

/// What one rank knows that bears on it.
struct GpuSetting {
  bool mpi_takes_gpu_memory = false;
  /// Whether memory comes from a stream's pool, as with cudaMallocAsync.
  bool pooled_memory = false;
  std::vector<Gpu> visible{};
  /// The GPUs that the ranks of its node run on.
  std::vector<decltype(Gpu::identity)> used_on_node{};
};

/// Within a node, MPI maps one rank's GPU memory into another. It aborts if the memory is pooled,
/// or if a scheduler has hidden that GPU from the other rank.
inline bool can_send_gpu_memory(GpuSetting const& setting) {
  auto const visible = [&](auto const& identity) {
    return std::any_of(setting.visible.begin(), setting.visible.end(),
                       [&](Gpu const& gpu) { return gpu.identity == identity; });
  };
  return setting.mpi_takes_gpu_memory && !setting.pooled_memory &&
         std::all_of(setting.used_on_node.begin(), setting.used_on_node.end(), visible);
}

} // namespace kith
