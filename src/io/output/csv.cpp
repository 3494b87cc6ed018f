#include "io/output/csv.hpp"

#include "io/basics.hpp"
#include "io/output/encoding.hpp"
#include "io/parallel.hpp"
#include "io/text/fields.hpp"

#include <fmt/compile.h>

#include <array>

namespace kith::io {
namespace {

template <class Distance>
void append_query(std::string& text, ResultShape const& shape, ResultRows const& rows,
                  std::int64_t row) {
  std::int64_t const query = rows.first + row;
  std::string const query_name = shape.query_name ? ',' + csv_field(shape.query_name(query)) : "";
  for (std::int64_t rank = 0; rank < shape.k; ++rank) {
    std::int64_t const index = rows.indices[row * shape.k + rank];
    Distance const distance = static_cast<Distance const*>(rows.distances)[row * shape.k + rank];
    std::array<char, 96> line; // Three integers of 20 characters, a float64 of 24, and commas.
    text.append(line.data(), fmt::format_to(line.data(), FMT_COMPILE("{},{},{},{}"), query, rank,
                                            index, distance));
    text += query_name;
    if (shape.reference_name) {
      text += ',' + (index < 0 ? "" : csv_field(shape.reference_name(index)));
    }
    text += '\n';
  }
}

std::string encode_csv(ResultShape const& shape, ResultRows const& rows) {
  auto const append =
      shape.distance_type == ElementType::float64 ? append_query<double> : append_query<float>;
  std::int64_t const step = 1 + 8192 / std::max<std::int64_t>(shape.k, 1);
  std::vector<std::string> pieces(to_size((rows.count + step - 1) / step));
  run_tasks(length_of(pieces), true, [&](std::int64_t piece) {
    std::string text;
    for (auto row = piece * step; row < std::min(rows.count, (piece + 1) * step); ++row) {
      append(text, shape, rows, row);
    }
    pieces[to_size(piece)] = std::move(text);
  });
  std::size_t size = 0;
  for (std::string const& piece : pieces) {
    size += piece.size();
  }
  std::string text;
  text.reserve(size);
  for (std::string const& piece : pieces) {
    text += piece;
  }
  return text;
}

} // namespace

std::string csv_field(std::string_view text) {
  std::size_t const start = text.find_first_not_of(" \t\r\n");
  // A number such as -1 starts like a formula, but can only ever be that number.
  bool const number = text.size() > 1 && is_digit(text[1]) && to_number(text);
  bool const formula =
      start != std::string_view::npos && text.find_first_of("=+-@") == start && !number;
  // Spreadsheets also split at semicolons and tabs, and readers trim blanks.
  if (!formula && text.find_first_of(",;\"\t\r\n") == std::string_view::npos &&
      trimmed(text) == text) {
    return std::string(text);
  }
  std::string field = formula ? "\"'" : "\"";
  for (char const c : text) {
    field.append(c == '"' ? 2 : 1, c);
  }
  return field + '"';
}

Section start_csv(OutputFile& file, ResultShape const& shape) {
  file.start_with(fmt::format("query,rank,index,distance{}{}\n",
                              shape.query_name ? ",query_name" : "",
                              shape.reference_name ? ",name" : ""));
  return {0, 0, [shape](ResultRows const& rows) { return encode_csv(shape, rows); }};
}

} // namespace kith::io
