#include "io/text/row_names.hpp"

#include "io/column_names.hpp"
#include "io/columns.hpp"
#include "io/failure.hpp"
#include "io/text/row_parser.hpp"

#include <cmath>

namespace kith::io {
namespace {

/// Calls `function` with each row and its fields, until it returns false. True if it never does.
template <class Function>
bool all_rows(Table const& table, Function const& function) {
  for (Lines lines(*table.file, table.start, table.dialect); lines.next();) {
    if (kind_of(lines, table) == LineKind::row && !function(lines, fields_of(lines, table))) {
      return false;
    }
  }
  return true;
}

void refuse_counter(Table const& table) {
  Columns const& columns = table.columns;
  if (!may_be_counter(columns)) {
    return;
  }
  double first = 0;
  double rows = 0;
  bool const counts = all_rows(table, [&](Lines const& /*row*/, Fields const& fields) {
    double const value = to_number(fields.front(), table.dialect.decimal_mark).value_or(0.5);
    first = rows == 0 ? std::floor(value) : first;
    return value - first == rows++;
  });
  if (counts && rows >= 3) {
    fail_as_counter(table.file->path(), columns, first);
  }
}

/// A refractive `index` and an inner diameter `ID` are measurements.
void refuse_measured_ids(Table const& table, ReadOptions const& options) {
  Columns const& columns = table.columns;
  std::vector<std::int64_t> ids;
  for (std::int64_t column = 0; column < length_of(columns.names); ++column) {
    if (names_an_id(columns.names[to_size(column)]) &&
        (options.id_column.empty() || column != columns.id) &&
        std::count(columns.labels.begin(), columns.labels.end(), column) == 0) {
      ids.push_back(column);
    }
  }
  int rows = 0;
  all_rows(table, [&](Lines const& row, Fields const& fields) {
    for (std::int64_t const column : ids) {
      double const value =
          to_number(fields[to_size(column)], table.dialect.decimal_mark).value_or(0);
      if (std::floor(value) < value) {
        fail_as_measured_id(cell_title(row, table, column), column, value);
      }
    }
    return !ids.empty() && ++rows < 200;
  });
}

} // namespace

void refuse_unclear_row_names(Table const& table, ReadOptions const& options) {
  if (table.may_number_rows && options.columns.empty() && !options.like && !options.labels_for) {
    refuse_measured_ids(table, options);
    refuse_counter(table);
  }
}

} // namespace kith::io
