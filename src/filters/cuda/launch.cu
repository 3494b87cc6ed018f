#include "filters/cuda/launch.cuh"

#include "base/arithmetic.hpp"
#include "base/narrow.hpp"
#include "filters/cuda/tensor_filters.hpp"

#include <kith/error.hpp>

#include <algorithm>

namespace kith::cuda {
namespace {

/// Starting and ending a thread block takes about as long as this many steps of products.
constexpr std::int64_t block_overhead_steps = 24;
constexpr std::int64_t most_waves = 24;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw Error(std::string("the tensor-core filter failed: ") + cudaGetErrorString(status));
  }
}

int attribute(int device, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

/// The number of chunks with which the last wave of thread blocks ends soonest.
std::int64_t best_chunks(FilterTask const& task, int row_steps, std::int64_t bands,
                         std::int64_t resident_blocks) {
  bool const sampling = task.groups > 0;
  std::int64_t const least = sampling ? task.groups / groups_per_tile : 1;
  std::int64_t const most =
      sampling ? std::min<std::int64_t>(task.tile_count, task.lists.capacity / groups_per_tile)
               : task.tile_count;
  auto const time_for = [&](std::int64_t chunks) {
    std::int64_t const steps = divide_up(task.tile_count, chunks) * row_steps;
    return divide_up(bands * chunks, resident_blocks) * (steps + block_overhead_steps);
  };
  std::int64_t best = least;
  for (std::int64_t waves = 1; waves <= most_waves; ++waves) {
    std::int64_t const chunks = std::clamp(waves * resident_blocks / bands, least, most);
    best = time_for(chunks) < time_for(best) ? chunks : best;
  }
  return best;
}

} // namespace

int most_shared_bytes(int device) {
  return attribute(device, cudaDevAttrMaxSharedMemoryPerBlockOptin);
}

int launch(int device, cudaStream_t stream, Kernel const& kernel, FilterTask task, void* extra) {
  check(cudaSetDevice(device));
  // Always the most, since searches on other threads may be launching the same kernel.
  check(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             most_shared_bytes(device)));
  auto const shared_bytes = narrow<std::size_t>(kernel.shared_bytes);
  int blocks_per_multiprocessor = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_multiprocessor, kernel.function,
                                                      kernel.threads, shared_bytes));
  std::int64_t const resident_blocks =
      std::max(blocks_per_multiprocessor, 1) * attribute(device, cudaDevAttrMultiProcessorCount);

  std::int64_t const bands = divide_up(task.query_count, kernel.band_rows);
  std::int64_t const band_bytes = std::int64_t{kernel.band_rows} * kernel.steps * 32;
  std::int64_t const cached_bands =
      divide_up(attribute(device, cudaDevAttrL2CacheSize) / 4, band_bytes);
  Grid grid{narrow<int>(bands),
            narrow<int>(best_chunks(task, kernel.steps, bands, resident_blocks)),
            narrow<int>(divide_up(bands, divide_up(bands, cached_bands)))};
  void* arguments[] = {&task, &grid, extra};
  check(cudaLaunchKernel(kernel.function, narrow<unsigned>(narrow<int>(bands * grid.chunks)),
                         narrow<unsigned>(kernel.threads), arguments, shared_bytes, stream));
  return task.groups > 0 ? grid.chunks * groups_per_tile : 0;
}

} // namespace kith::cuda
