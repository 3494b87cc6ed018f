#include "io/text/row_parser.hpp"

#include "io/columns.hpp"
#include "io/failure.hpp"

#include <fast_float/fast_float.h>

#include <cmath>

namespace kith::io {
namespace {

/// Past the finite number at `next`, or null.
char const* parse_number(char const* next, char const* end, char decimal_mark, double& value) {
  // Pixels and counts are so short that the general parser's set-up would be most of the time.
  std::uint64_t whole = 0;
  char const* stop = next;
  for (; is_digit(*stop); ++stop) {
    whole = 10 * whole + static_cast<std::uint64_t>(*stop - '0');
  }
  if (stop != next && stop - next <= 15 && *stop != decimal_mark && *stop != 'e' && *stop != 'E') {
    value = static_cast<double>(static_cast<std::int64_t>(whole));
    return stop;
  }
  auto const result = fast_float::from_chars_advanced(
      next, end, value, fast_float::parse_options(fast_float::chars_format::general, decimal_mark));
  bool const sound =
      result.ec == std::errc{} &&
      (std::fabs(value) < 0x1p53 ||
       (std::isfinite(value) &&
        !is_rounded_integer({next, to_size(result.ptr - next)}, value, decimal_mark)));
  return sound ? result.ptr : nullptr;
}

} // namespace

std::string cell_title(Lines const& row, Table const& table, std::int64_t column) {
  return row.title() + ", " + column_title(table.columns, column);
}

RowParser::RowParser(Table const& table, std::vector<std::int64_t> const& columns)
    : table_(table), columns_(columns), slots_(to_size(table.columns.count), -1),
      one_pass_(!table.tidy && table.dialect.separator != Dialect::whole_line) {
  for (std::int64_t slot = 0; slot < length_of(columns); ++slot) {
    one_pass_ &= std::exchange(slots_[to_size(columns[to_size(slot)])], slot) < 0;
  }
}

void RowParser::parse(Lines const& row, double* out) const {
  if (one_pass_ && parse_in_one_pass(row.text(), out)) {
    return;
  }
  Fields const fields = fields_of(row, table_);
  for (std::int64_t const column : columns_) {
    auto const value = to_number(fields[to_size(column)], table_.dialect.decimal_mark);
    if (!value || !std::isfinite(*value)) {
      refuse(row, column, fields[to_size(column)]);
    }
    if (is_rounded_integer(fields[to_size(column)], *value, table_.dialect.decimal_mark)) {
      fail(cell_title(row, table_, column),
           "the integer {} has no exact float64 value. Subtract an offset, leave the column out "
           "with --columns, or convert the data to float64 yourself, if rounding does no harm.",
           unquoted(fields[to_size(column)]));
    }
    *out++ = *value;
  }
}

/// The quick way, which gives up on anything unusual. The line break after the row ends each loop.
bool RowParser::parse_in_one_pass(std::string_view row, double* out) const {
  Dialect const dialect = table_.dialect;
  char const* next = row.data();
  char const* const end = next + row.size();
  bool separated = true;
  for (std::int64_t const slot : slots_) {
    while (dialect.is_padding(*next)) {
      ++next;
    }
    if (!separated || next == end) {
      return false;
    }
    if (slot < 0) {
      next = end_of_field(next, end, dialect);
    } else {
      bool const quoted = *next == '"';
      next = parse_number(next + (quoted || (*next == '+' && is_digit(next[1])) ? 1 : 0), end,
                          dialect.decimal_mark, out[slot]);
      if (next == nullptr || (quoted && *next++ != '"')) {
        return false;
      }
    }
    if (*next != dialect.separator && dialect.separator != Dialect::blanks) {
      next = std::find_if_not(next, end, [&](char c) { return dialect.is_padding(c); });
    }
    separated =
        *next == dialect.separator || (dialect.separator == Dialect::blanks && *next == '\t');
    next += separated ? 1 : 0;
  }
  return std::all_of(next, end, [&](char c) { return c == dialect.separator || is_blank(c); });
}

void RowParser::refuse(Lines const& row, std::int64_t column, std::string_view field) const {
  std::string const place = cell_title(row, table_, column);
  std::string const text = shown(unquoted(field));
  char const mark = table_.dialect.decimal_mark;
  if (to_number(field, mark)) {
    fail(place, "{} is not a finite number. Fix the value, or remove the row.", text);
  }
  if (to_number(field, mark == '.' ? ',' : '.')) {
    fail(place,
         "{} is ambiguous, since this file's decimal mark is '{}'. Write all numbers with that "
         "mark, and with none between thousands.",
         text, mark);
  }
  std::string const problem = is_empty(field) ? "the value is missing" : text + " is not a number";
  if (&columns_ == &table_.columns.labels) {
    fail(place, "{}. Fix the value.", problem);
  }
  fail(place, "{}. Fix the value, or leave the column out with --columns.", problem);
}

} // namespace kith::io
