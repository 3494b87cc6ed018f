#pragma once

#include "io/failure.hpp"
#include "io/input_file.hpp"

#include <arrow/record_batch.h>

#include <functional>

namespace kith::io {

/// A table in runs of rows that are each decoded from their start: Parquet's row groups, or Arrow's
/// record batches. Every failure is a kith::Error.
class Blocks {
public:
  using Batch = std::shared_ptr<arrow::RecordBatch>;
  /// Gives a block's next rows, which are valid Arrow data; null after the last.
  using Next = std::function<Batch()>;

  virtual ~Blocks() = default;

  /// Decodes these fields, given in rising order, about `step` rows at a time where it has the
  /// choice.
  virtual Next open(std::size_t block, std::vector<int> const& fields, std::int64_t step) = 0;

  std::shared_ptr<arrow::Schema> schema;
  std::vector<std::int64_t> starts{0}; ///< The first row of each block, and then the end.
  bool parallel = false;               ///< Whether threads may open and decode blocks at once.
};

std::unique_ptr<Blocks> parquet_blocks(InputFile& file);
std::unique_ptr<Blocks> arrow_blocks(InputFile& file);

} // namespace kith::io
