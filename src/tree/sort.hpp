#pragma once

#include "base/kokkos_compat.hpp"

namespace kith::tree {

/// A code in the upper half, and a row in the lower.
using Item = std::uint64_t;

std::int64_t sort_scratch_bytes(std::int64_t count);

/// Sorts by codes of so many bits, keeping the order of equal codes. Swaps the pointers as it
/// needs.
void sort_by_code(ExecutionSpace const& space, Item*& items, Item*& spare, std::int64_t count,
                  char* scratch, int code_bits);

} // namespace kith::tree
