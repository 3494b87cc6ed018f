#pragma once

// The portable filter: a tile of scores by KokkosBlas::gemm, then a scan while it is in cache.

#include "filters/table.hpp"

namespace kith {

/// The bits of a float32 input that gemm really uses. An environment variable can make a vendor's
/// BLAS round its inputs to TF32 or bfloat16; rows prepared with that many bits pass unchanged.
int gemm_input_bits(ExecutionSpace const& space);

std::int64_t gemm_scratch_bytes(std::int64_t queries, std::int64_t references, std::int64_t most);

int run_gemm_filter(FilterCall const& call);

} // namespace kith
