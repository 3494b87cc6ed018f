#pragma once

// The filters for NVIDIA tensor cores. They take rows in tiles, and return as FilterRow::run.

#include "filters/filter_task.hpp"

#include <cuda_runtime_api.h>

namespace kith::cuda {

enum class Product { fp16, int8, bits };

int run_wgmma_filter(int device, cudaStream_t stream, FilterTask const& task, Product product);
int run_mma_filter(int device, cudaStream_t stream, FilterTask const& task, Product product);

} // namespace kith::cuda
