#pragma once

// What files say about points besides their coordinates. Every rank reads all of it.

#include "io/reader.hpp"

#include <cstdint>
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

/// Numbers the distinct labels or group ids from 0. If all that it first sees are numbers, they are
/// ordered as numbers; otherwise as bytes. app/spelling.hpp says which are the same.
class Classes {
public:
  enum Use { labels, groups };

  /// Without `merge_lookalikes`, texts that may or may not be the same are an error. Group ids are
  /// arbitrary codes, so those that one file tells apart are different.
  Classes(Use use, std::optional<bool> merge_lookalikes) : use_(use), merge_(merge_lookalikes) {}

  /// The class of each row. The first call numbers them in ascending order, and later ones put any
  /// new classes after those.
  std::vector<std::int64_t> read(LabelColumns const& column);

  std::vector<std::string> const& names() const { return names_; }
  /// None unless all are different whole numbers.
  std::vector<std::int64_t> whole_values() const;
  /// Whether they are divided or ordered otherwise than by their values or else their bytes, as
  /// they were under checkpoints of version 1.
  bool follow_new_rules() const { return new_rules_; }

private:
  /// The class of each of a file's distinct spellings.
  std::vector<std::int64_t> add(std::vector<std::string> const& spellings);
  void refuse_lookalikes(std::size_t first_new, std::vector<std::int64_t> const& in_file,
                         std::string const& path) const;

  Use use_;
  std::optional<bool> merge_;
  std::optional<bool> numeric_;
  bool new_rules_ = false;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::int64_t> by_spelling_;
};

/// The indices that a file lists, or marks with a 1 in a mask. Each must be below `references`.
std::vector<std::int64_t> read_allow_list(std::string const& path, std::int64_t references);

} // namespace kith::app
