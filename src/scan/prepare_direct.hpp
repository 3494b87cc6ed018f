#pragma once

#include "scan/prepare.hpp"

namespace kith {

// Preparing for the direct filter. These do the encoding for their namesakes in prepare.hpp.

/// Returns whether any row is out of range.
bool encode_direct_references(ExecutionSpace const& space, References const& references,
                              PreparedReferences const& prepared);

void encode_direct_queries(ExecutionSpace const& space, WideRows const& queries,
                           PreparedReferences const& prepared, void* codes,
                           QueryStarts const& starts);

} // namespace kith
