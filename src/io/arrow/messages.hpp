#pragma once

// Where the record batches of an Arrow file or stream lie. Arrow's library tells a batch's rows
// only by reading it, which would make every rank read the whole file.

#include "io/input_file.hpp"

#include <vector>

namespace kith::io {

struct ArrowMessage {
  std::int64_t offset = 0;
  std::int64_t end = 0;
  std::int64_t rows = -1; ///< Negative unless it is a record batch.
};

/// Whether it is in Arrow's file format, and not a stream.
bool has_arrow_footer(InputFile& file);

/// The record batches of a file, or all messages of a stream.
std::vector<ArrowMessage> arrow_messages(InputFile& file);

} // namespace kith::io
