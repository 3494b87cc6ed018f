#pragma once

#include "io/basics.hpp"

#include <vector>

namespace kith::io {

/// How the lines of a file divide into fields.
struct Dialect {
  static constexpr char blanks = ' ';      ///< Any run of spaces and tabs separates.
  static constexpr char whole_line = '\n'; ///< Nothing separates.

  char separator = blanks;
  bool quotes = false;
  char decimal_mark = '.';
  bool aligned = false; ///< Whether a run of tabs counts as one.

  bool allows_decimal_comma() const { return separator == ';' || separator == '\t'; }
  bool is_padding(char c) const {
    return c == ' ' || (c == '\t' && (separator != '\t' || aligned));
  }
};

/// Fields as they stand in the line: without padding, but with their quotes.
using Fields = std::vector<std::string_view>;

/// Where the field that starts at `start` ends: at its separator, or at `end`.
char const* end_of_field(char const* start, char const* end, Dialect dialect);

/// Stops a little past the limit on columns.
Fields split(std::string_view line, Dialect dialect = {});

bool is_empty(std::string_view field);
/// How many fields remain without the empty ones at the end.
std::int64_t filled_width(Fields const& fields);
/// Whether there are `count` fields, followed by nothing but empty ones.
bool fits(Fields const& fields, std::int64_t count);

std::string unquoted(std::string_view field);

/// The field's value, which may be NaN or infinite, if all of the field is a number.
std::optional<double> to_number(std::string_view field, char decimal_mark = '.');
/// Whether the field is an integer that `value`, which was read from it, only comes near.
bool is_rounded_integer(std::string_view field, double value, char decimal_mark);
/// Whether the field is a number with a decimal mark that the dialect allows.
bool is_number(std::string_view field, Dialect dialect);

} // namespace kith::io
