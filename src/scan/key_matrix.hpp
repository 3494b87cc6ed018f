#pragma once

#include "metrics/wide_rows.hpp"

namespace kith {

/// Whether fill_key_matrix() takes the metric, and is faster than one key after another.
bool suits_key_matrix(Definition definition, std::int64_t queries, std::int64_t references,
                      std::int64_t dimension);

/// Writes the key of every pair, a row for each query. It takes a patch of pairs at a time, as a
/// matrix product does, so that each value is read once for several keys.
void fill_key_matrix(ExecutionSpace const& space, Definition definition, WideRows const& queries,
                     WideRows const& references, double* keys);

} // namespace kith
