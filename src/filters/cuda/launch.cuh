#pragma once

#include "filters/filter_task.hpp"

#include <cuda_runtime.h>

namespace kith::cuda {

/// Divides a task among thread blocks. Each gets a band of queries and a chunk of the tiles.
struct Grid {
  int bands;
  int chunks;
  /// Thread blocks go through all chunks for this many bands before they start on more, so that
  /// the queries in use stay in the L2 cache, and each tile comes from memory once for them all.
  int bands_together;

  struct Work {
    int band;
    int chunk;
    int first_tile;
    int end_tile;
  };

  __device__ Work work(FilterTask const& task, int band_blocks) const {
    int const block = static_cast<int>(blockIdx.x);
    int const first_band = block / (bands_together * chunks) * bands_together;
    int const width = min(bands_together, bands - first_band);
    int const place = block - first_band * chunks;
    int const chunk = place / width;
    int const band = first_band + place % width;
    BlockWork const own = task.blocks != nullptr ? task.blocks[band * band_blocks] : BlockWork{};
    int const tiles = task.tile_count + min(task.more_tiles, own.more_tiles);
    auto const start_of = [&](long long i) {
      return own.first_tile + task.first_tile + static_cast<int>(tiles * i / chunks);
    };
    return {band, chunk, start_of(chunk), start_of(chunk + 1)};
  }
};

/// What a launch needs to know of a kernel.
struct Kernel {
  void const* function;
  int threads;
  int shared_bytes;
  int band_rows;
  int steps; ///< Of products, in a row.
};

/// The most shared memory that a thread block can have.
int most_shared_bytes(int device);

/// Launches `kernel(task, grid[, extra])` with as many thread blocks as keep the device evenly
/// busy. Returns the number of scores in a sample, or 0 for a scan.
int launch(int device, cudaStream_t stream, Kernel const& kernel, FilterTask task,
           void* extra = nullptr);

} // namespace kith::cuda
