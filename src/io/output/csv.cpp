#include "io/output/csv.hpp"

#include "io/basics.hpp"
#include "io/output/encoding.hpp"
#include "io/parallel.hpp"
#include "io/text/fields.hpp"

#include <fmt/compile.h>

#include <array>
#include <cmath>

namespace kith::io {
namespace {

using Append = void (*)(std::string& text, ResultShape const&, ResultRows const&, std::int64_t row,
                        char separator);

std::string query_name_of(ResultShape const& shape, std::int64_t query, char separator) {
  return shape.query_name ? separator + csv_field(shape.query_name(query)) : "";
}

/// The columns that say which query a line is of.
std::string start_of_line(ResultShape const& shape, std::int64_t query, char separator) {
  FrameStarts::Place const place = shape.frames.of(query);
  return (shape.frames.empty() ? "" : std::to_string(place.frame) + separator) +
         std::to_string(query - place.first_query);
}

template <Content content>
void append_line(std::string& text, ResultShape const& shape, ResultRows const& rows,
                 std::int64_t row, char separator) {
  text += start_of_line(shape, rows.first + row, separator);
  if constexpr (content == Content::counts) {
    text += separator + std::to_string(rows.indices[row]);
  } else if constexpr (content == Content::classes) {
    text += separator +
            (rows.indices[row] < 0 ? "" : csv_field(shape.names.at(to_size(rows.indices[row]))));
  } else {
    for (std::int64_t column = 0; column < shape.k; ++column) {
      double const value = static_cast<double const*>(rows.distances)[row * shape.k + column];
      text += separator;
      text += std::isnan(value) ? "" : fmt::format(FMT_COMPILE("{}"), value);
    }
  }
  text += query_name_of(shape, rows.first + row, separator) + '\n';
}

template <class Distance>
void append_neighbours(std::string& text, ResultShape const& shape, ResultRows const& rows,
                       std::int64_t row, char separator) {
  std::int64_t const query = rows.first + row;
  std::string const start = start_of_line(shape, query, separator);
  std::string const query_name = query_name_of(shape, query, separator);
  std::int64_t const first_reference = shape.frames.of(query).first_reference;
  std::int64_t const first = shape.neighbours ? rows.offsets[row] : row * shape.k;
  std::int64_t const length = shape.neighbours ? rows.offsets[row + 1] - first : shape.k;
  for (std::int64_t rank = 0; rank < length; ++rank) {
    std::int64_t const index = rows.indices[first + rank];
    Distance const distance = static_cast<Distance const*>(rows.distances)[first + rank];
    std::array<char, 112> line; // Four integers of 20 characters, a float64 of 24, and separators.
    text.append(line.data(),
                fmt::format_to(line.data(), FMT_COMPILE("{}{}{}{}{}{}{}"), start, separator, rank,
                               separator, index, separator, distance));
    if (shape.shifts) {
      std::int32_t const* const shift = rows.shifts + 3 * (first + rank);
      text.append(line.data(), fmt::format_to(line.data(), FMT_COMPILE("{}{}{}{}{}{}"), separator,
                                              shift[0], separator, shift[1], separator, shift[2]));
    }
    text += query_name;
    if (shape.reference_name) {
      text +=
          separator + (index < 0 ? "" : csv_field(shape.reference_name(first_reference + index)));
    }
    text += '\n';
  }
}

std::string encode_csv(ResultShape const& shape, Append append, ResultRows const& rows,
                       char separator) {
  std::int64_t const length =
      rows.offsets != nullptr && rows.count > 0 ? rows.offsets[rows.count] / rows.count : shape.k;
  std::int64_t const step = 1 + 8192 / std::max<std::int64_t>(length, 1);
  std::vector<std::string> pieces(to_size((rows.count + step - 1) / step));
  run_tasks(length_of(pieces), true, [&](std::int64_t piece) {
    std::string text;
    for (auto row = piece * step; row < std::min(rows.count, (piece + 1) * step); ++row) {
      append(text, shape, rows, row, separator);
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

Section start_csv(OutputFile& file, Content content, ResultShape const& shape, char separator) {
  std::vector<std::string> columns;
  Append append = nullptr;
  if (content == Content::counts || content == Content::clusters) {
    columns = {content == Content::counts ? "count" : "label"};
    append = append_line<Content::counts>;
  } else if (content == Content::classes) {
    columns = {"label"};
    append = append_line<Content::classes>;
  } else if (content == Content::values) {
    columns = shape.names;
    append = append_line<Content::values>;
  } else {
    columns = {"rank", "index", "distance"};
    if (shape.shifts) {
      columns.insert(columns.end(), {"shift_a", "shift_b", "shift_c"});
    }
    append = shape.distance_type == ElementType::float64 ? append_neighbours<double>
                                                         : append_neighbours<float>;
  }
  if (shape.query_name) {
    columns.emplace_back("query_name");
  }
  if (shape.reference_name && (content == Content::indices || content == Content::distances)) {
    columns.emplace_back("name");
  }
  std::string header = shape.frames.empty() ? "query" : fmt::format("frame{}query", separator);
  for (std::string const& column : columns) {
    header += separator + csv_field(column);
  }
  file.start_with(header + '\n');
  return {0, 0, [shape, append, separator](ResultRows const& rows) {
            return encode_csv(shape, append, rows, separator);
          }};
}

} // namespace kith::io
