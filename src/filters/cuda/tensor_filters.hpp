#pragma once

// The filters for NVIDIA tensor cores. They take rows in Format::fp16() or Format::int8_tiles(),
// and return as FilterRow::run.

#include "filters/filter_task.hpp"

#include <cuda_runtime_api.h>

namespace kith::cuda {

int run_wgmma_filter(int device, cudaStream_t stream, FilterTask const& task, bool int8);
int run_mma_filter(int device, cudaStream_t stream, FilterTask const& task, bool int8);

} // namespace kith::cuda
