#pragma once

// What the name of an output promises.

#include "io/writer.hpp"

namespace kith::io {

enum class OutputFormat { csv, tsv, npy, ivecs, fvecs, hdf5, npz, ground_truth, parquet };

/// The format that `path` names, which is CSV if it names none. Throws if Kith does not write this
/// result in that format.
OutputFormat output_format(std::string const& path, Content content, ResultShape const& shape);

/// Whether the format that `path` names has a place for the names of rows.
bool shows_names(std::string const& path);

/// Throws if `path` names a format other than JSON.
void check_json_name(std::string const& path);

} // namespace kith::io
