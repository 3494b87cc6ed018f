#pragma once

#include "io/output/output_file.hpp"

#include <functional>

namespace kith::io {

/// One array of a result, as an output format stores it.
struct Section {
  std::int64_t offset = 0;    ///< From the end of the header.
  std::int64_t row_bytes = 0; ///< 0 where rows vary in length.
  std::function<std::string(ResultRows const&)> encode;
};

/// Each of these starts `file` in its format, or checks a file that was started before.
Section start_csv(OutputFile& file, ResultShape const& shape);
Section start_npy(OutputFile& file, Content content, ResultShape const& shape);
Section start_vecs(OutputFile& file, Content content, ResultShape const& shape);
std::vector<Section> start_hdf5(OutputFile& file, ResultShape const& shape);

/// The indices or the distances, just as they lie in memory.
Section raw_section(Content content, ResultShape const& shape, std::int64_t offset = 0);

} // namespace kith::io
