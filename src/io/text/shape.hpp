#pragma once

#include "io/text/lines.hpp"

namespace kith::io {

/// What most of a file's first rows look like.
struct Shape {
  Dialect dialect;
  /// For each column, whether most rows have a number there.
  std::vector<bool> numeric;
  bool ends_empty = false; ///< Whether an empty column follows those.
};

/// A file of `labels` may have no numbers, and blanks do not divide its words.
Shape detect_shape(InputFile& file, bool labels);

} // namespace kith::io
