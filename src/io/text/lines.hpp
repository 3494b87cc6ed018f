#pragma once

#include "io/input_file.hpp"
#include "io/text/fields.hpp"

namespace kith::io {

struct Position {
  std::int64_t offset = 0;
  std::int64_t line = 1;
};

/// `file, line 7`
std::string line_title(InputFile const& file, std::int64_t line);

/// Goes through a text file line by line. A line ends at LF, CRLF or CR, unless that stands in a
/// quoted field between commas, semicolons or tabs.
class Lines {
public:
  explicit Lines(InputFile& file, Position start = {}, Dialect dialect = {});

  /// Moves to the next line, if there is one.
  bool next();

  /// The line, until next() is called. A line break or a zero byte follows it in memory.
  std::string_view text() const { return text_; }
  Position start() const { return start_; }
  /// Where the following line starts.
  Position end() const { return end_; }
  std::string title() const { return line_title(file_, start_.line); }

private:
  bool find_end();
  bool starts_field(std::size_t quote) const;
  bool ends_field(std::size_t quote) const;
  void read_more();
  bool all_read() const { return buffer_offset_ + length_of(buffer_) >= file_.size(); }

  InputFile& file_;
  Dialect dialect_;
  std::string buffer_;
  std::int64_t buffer_offset_;
  std::size_t first_ = 0; ///< Of the line, in the buffer.
  std::string_view text_;
  Position start_;
  Position end_;
};

} // namespace kith::io
