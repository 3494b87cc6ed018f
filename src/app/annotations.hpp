#pragma once

// What files say about points besides their coordinates. Every rank reads all of it.

#include "io/reader.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace kith::app {

/// Some of a reader's label columns.
struct LabelColumns {
  io::Reader* reader = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;

  /// Row by row, of columns that start at the first.
  std::vector<double> numbers() const { return reader->numbers_in(count, 0, reader->rows()); }
  /// The header's, or else `value`, or `value0`, `value1` and so on.
  std::vector<std::string> names() const;
};

/// Numbers the distinct labels from 0. If all that it first sees are numbers, they are compared as
/// numbers, so that 1 and 1.0 are one class; otherwise as bytes.
class Classes {
public:
  /// The class of each row. The first call numbers them in ascending order, and later ones put any
  /// new classes after those.
  std::vector<std::int64_t> read(LabelColumns const& column);

  std::vector<std::string> const& names() const { return names_; }
  /// Two names that differ only in letter case or a closing full stop, if there are any.
  std::vector<std::string> lookalikes() const;
  /// None unless all are whole numbers.
  std::vector<std::int64_t> whole_values() const;

private:
  void add(std::vector<std::string> const& spellings);

  std::optional<bool> numeric_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::int64_t> by_text_;
  std::map<long double, std::int64_t> by_value_;
};

/// The indices in a file, each of which must be below `references`.
std::vector<std::int64_t> read_allow_list(std::string const& path, std::int64_t references);

} // namespace kith::app
