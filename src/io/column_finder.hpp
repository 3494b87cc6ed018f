#pragma once

#include "io/reader.hpp"

#include <unordered_map>

namespace kith::io {

/// Finds columns by the words that users, or another file's header, have for them.
class ColumnFinder {
public:
  ColumnFinder(std::string const& path, Columns const& columns);

  /// Letter case matters only where it tells two columns apart.
  std::optional<std::int64_t> named(std::string_view name) const;
  /// By number, name or `last`. A number is a position even where the header is made of numbers.
  std::optional<std::int64_t> find(std::string_view word) const;
  /// By words and ranges, separated by commas. Throws if one is not found.
  std::vector<std::int64_t> list(std::string_view text) const;

  [[noreturn]] void fail_to_find(std::string_view word, std::string_view detail = "") const;

private:
  void append(std::string_view item, std::vector<std::int64_t>& found) const;

  std::string const& path_;
  Columns const& columns_;
  std::unordered_map<std::string, std::vector<std::int64_t>> by_name_;
};

} // namespace kith::io
