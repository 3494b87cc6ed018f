#pragma once

// The filters for NVIDIA tensor cores. They take rows in Format::fp16() or Format::int8(0), and
// return as run_filter.

#include "filters/filter_task.hpp"

#include <cuda_runtime_api.h>

namespace kith::cuda {

/// The major number of a device's compute capability.
int generation(int device);

int run_wgmma_filter(int device, cudaStream_t stream, FilterTask const& task, bool int8);
int run_mma_filter(int device, cudaStream_t stream, FilterTask const& task, bool int8);

} // namespace kith::cuda
