#pragma once

#include "io/reader.hpp"
#include "io/text/lines.hpp"

#include <functional>

namespace kith::io {

/// What a text format knows of its file: where the rows are, and how they divide into columns.
struct Table {
  Input file{};
  Dialect dialect{};
  Position start{};
  Columns columns{}; ///< The count, and any names, coordinates and id that the format defines.
  std::optional<std::int64_t> rows{}; ///< If a header states their number.
  bool more_follows = false;          ///< Whether something else may stand after those rows.
  bool comments = false;
  bool text_first = false; ///< Whether the first column is text, which may start with a #.
  /// Removes fields that belong to no column.
  std::function<void(Fields&)> tidy{};
  std::vector<std::string> notes{};
  bool may_number_rows = false; ///< Whether the format leaves open what its columns are.
  bool has_frames = false;
  Box box{};
  std::vector<Frame> frames{};
  /// The numbers of the lines that stand between frames, in rising order.
  std::vector<std::int64_t> frame_lines{};
};

enum class LineKind { row, blank, separators, comment };

LineKind kind_of(std::string_view line, Table const& table);
/// The same, where the lines between frames count as blank.
LineKind kind_of(Lines const& line, Table const& table);

/// The fields of a row, one for each column.
Fields fields_of(Lines const& row, Table const& table);

/// The row that starts a stretch of the file.
struct Block {
  std::int64_t row;
  Position start;
};

/// Goes through the file once, without parsing it, to find the blocks; one more marks their end.
/// Settles the decimal mark, and notes the lines that are left out.
std::vector<Block> index_rows(Table& table);

/// Works out the separator, the columns, any title and any header from a file's first lines.
Table detect_table(Input const& file, ReadOptions const& options);

std::unique_ptr<Reader> read_table(Table table, ReadOptions const& options);

} // namespace kith::io
