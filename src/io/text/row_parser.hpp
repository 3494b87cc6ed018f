#pragma once

#include "io/text/table.hpp"

namespace kith::io {

/// `wine.csv, line 212, column "pH"`
std::string cell_title(Lines const& row, Table const& table, std::int64_t column);

/// Turns some columns of a table's rows into finite numbers.
class RowParser {
public:
  RowParser(Table const& table, std::vector<std::int64_t> const& columns);

  /// Writes a value for each of the columns, in their order.
  void parse(Lines const& row, double* out) const;

private:
  bool parse_in_one_pass(std::string_view row, double* out) const;
  [[noreturn]] void refuse(Lines const& row, std::int64_t column, std::string_view field) const;

  Table const& table_;
  std::vector<std::int64_t> const& columns_;
  std::vector<std::int64_t> slots_; ///< For each column of the file, its place in `out`, or -1.
  bool one_pass_ = true;
};

} // namespace kith::io
