#include "io/text/fields.hpp"

#include "io/limits.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <cmath>

namespace kith::io {
namespace {

bool is_quoted(std::string_view field) {
  return field.size() >= 2 && field.front() == '"' && field.back() == '"';
}

std::string_view inside(std::string_view field) {
  return is_quoted(field) ? trimmed(field.substr(1, field.size() - 2)) : field;
}

/// Just past the quote that closes the one at `start`; `start` itself if none does.
char const* past_quotes(char const* start, char const* end) {
  for (char const* next = start + 1; (next = std::find(next, end, '"')) != end; next += 2) {
    if (next + 1 == end || next[1] != '"') {
      return next + 1;
    }
  }
  return start;
}

} // namespace

char const* end_of_field(char const* start, char const* end, Dialect dialect) {
  if (dialect.quotes && start != end && *start == '"') {
    start = past_quotes(start, end);
  }
  if (dialect.separator == Dialect::blanks) {
    return std::find_if(start, end, is_blank);
  }
  return std::find(start, end, dialect.separator);
}

Fields split(std::string_view line, Dialect dialect) {
  Fields fields;
  char const* const end = line.data() + line.size();
  for (char const* next = line.data(); length_of(fields) <= limits::columns + 1; ++next) {
    char const* const start =
        std::find_if_not(next, end, [&](char c) { return dialect.is_padding(c); });
    next = end_of_field(start, end, dialect);
    if (start != end || (dialect.separator != Dialect::blanks && !dialect.aligned)) {
      fields.push_back(trimmed({start, to_size(next - start)}));
    }
    if (next == end) {
      break;
    }
  }
  return fields;
}

bool is_empty(std::string_view field) {
  return inside(field).empty();
}

std::int64_t filled_width(Fields const& fields) {
  return fields.rend() - std::find_if_not(fields.rbegin(), fields.rend(), is_empty);
}

bool fits(Fields const& fields, std::int64_t count) {
  return length_of(fields) >= count && filled_width(fields) <= count;
}

std::string unquoted(std::string_view field) {
  std::string_view const text = inside(field);
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    result += text[i];
    if (is_quoted(field) && text.substr(i, 2) == "\"\"") {
      ++i;
    }
  }
  return result;
}

std::optional<double> to_number(std::string_view field, char decimal_mark) {
  std::string_view text = inside(field);
  if (starts_with(text, "+") && !starts_with(text, "+-")) {
    text.remove_prefix(1);
  }
  if (text.empty()) {
    return std::nullopt;
  }
  double value = 0;
  char const* const end = text.data() + text.size();
  // Newer versions call overflow and underflow an error, but still give infinity and zero.
  auto const result = fast_float::from_chars_advanced(
      text.data(), end, value,
      fast_float::parse_options(fast_float::chars_format::general, decimal_mark));
  if (result.ec == std::errc::invalid_argument || result.ptr != end) {
    return std::nullopt;
  }
  return value;
}

bool is_rounded_integer(std::string_view field, double value, char decimal_mark) {
  if (std::fabs(value) < 0x1p53) {
    return false;
  }
  std::string_view text = inside(field);
  text.remove_prefix(text.find_first_not_of("+-0"));
  std::string_view const digits = text.substr(0, text.find(decimal_mark));
  return std::all_of(digits.begin(), digits.end(), is_digit) &&
         text.find_first_not_of('0', digits.size() + 1) == std::string_view::npos &&
         digits != fmt::format("{:.0f}", std::fabs(value));
}

bool is_number(std::string_view field, Dialect dialect) {
  return to_number(field) || (dialect.allows_decimal_comma() && to_number(field, ','));
}

} // namespace kith::io
