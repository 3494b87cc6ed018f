#include "io/text/top_line.hpp"

#include "io/column_names.hpp"
#include "io/limits.hpp"

#include <cmath>

namespace kith::io {
namespace {

using Numbers = std::vector<double>;

std::optional<double> number_in(std::string_view field, Dialect dialect) {
  auto const number = to_number(field);
  return number || !dialect.allows_decimal_comma() ? number : to_number(field, ',');
}

bool is_ordered(Numbers const& numbers) {
  auto const ordered_by = [&](auto wrong) {
    return std::adjacent_find(numbers.begin(), numbers.end(), wrong) == numbers.end();
  };
  return numbers.size() >= 2 && (ordered_by([](double a, double b) { return !(a < b); }) ||
                                 ordered_by([](double a, double b) { return !(a > b); }));
}

bool is_evenly_spaced(Numbers const& numbers) {
  auto const uneven = [&](double a, double b) {
    double const step = numbers[1] - numbers[0];
    return std::fabs(b - a - step) > 1e-6 * std::fabs(step);
  };
  return is_ordered(numbers) &&
         std::adjacent_find(numbers.begin(), numbers.end(), uneven) == numbers.end();
}

bool is_fraction(double number) {
  return std::floor(number) < number;
}

/// The numbers of the line and of the rows below, in the columns where the line has one.
struct Sample {
  Numbers line{};
  std::vector<Numbers> rows{};

  std::size_t cells() const { return line.size() * rows.size(); }

  std::size_t fractions() const {
    std::int64_t count = 0;
    for (Numbers const& row : rows) {
      count += std::count_if(row.begin(), row.end(), is_fraction);
    }
    return to_size(count);
  }

  bool whole_over_fractions() const {
    return std::none_of(line.begin(), line.end(), is_fraction) && 2 * fractions() > cells();
  }

  /// Whether the line has a property that most of the rows lack.
  bool stands_out(bool (*has)(Numbers const&)) const {
    return has(line) && 2 * std::count_if(rows.begin(), rows.end(), has) < length_of(rows);
  }

  /// The fewer the numbers, the more else has to speak for names.
  bool regular() const {
    std::size_t const count = line.size();
    bool const all_fractions = whole_over_fractions() && fractions() == cells();
    if (count < 2) {
      return line == Numbers{0} && all_fractions && cells() >= 16;
    }
    // As pandas numbers its columns, or years.
    bool const counts = is_evenly_spaced(line) && line[1] == line[0] + 1 &&
                        (line[0] == 0 || (line[0] >= 1900 && line[0] < 2100));
    if (count == 2) {
      return counts ? whole_over_fractions() : is_ordered(line) && all_fractions && cells() >= 16;
    }
    return (counts && (fractions() > 0 || count >= 16)) ||
           (is_ordered(line) && whole_over_fractions()) ||
           (stands_out(is_evenly_spaced) &&
            (count >= 5 || (rows.size() >= 8 && (counts || count == 4)))) ||
           (stands_out(is_ordered) && count >= 8);
  }

  void drop_last_column() {
    line.pop_back();
    for (Numbers& row : rows) {
      row.pop_back();
    }
  }
};

/// The first rows from `start` on. A line of one cell, as pandas puts below two headers, is none.
std::vector<std::string> rows_from(Position start, Table const& table) {
  std::vector<std::string> rows;
  Lines lines(*table.file, start, table.dialect);
  while (rows.size() < 50 &&
         (rows.size() < 2 || lines.end().offset - start.offset < limits::mebibyte / 8) &&
         lines.next()) {
    if (kind_of(lines.text(), table) == LineKind::row) {
      Fields const cells = split(lines.text(), table.dialect);
      if (fits(cells, table.columns.count) &&
          filled_width(cells) >= std::min<std::int64_t>(2, table.columns.count)) {
        rows.emplace_back(lines.text());
      }
    }
  }
  return rows;
}

} // namespace

Contrast contrast_of(Fields const& line, Position below, Table const& table) {
  std::vector<std::string> const texts = rows_from(below, table);
  if (texts.empty() || !fits(line, table.columns.count)) {
    return {};
  }
  std::vector<Fields> rows(texts.size());
  std::transform(texts.begin(), texts.end(), rows.begin(),
                 [&](std::string const& text) { return split(text, table.dialect); });

  Contrast contrast;
  Sample sample{{}, std::vector<Numbers>(rows.size())};
  for (std::size_t column = 0; column < to_size(table.columns.count); ++column) {
    auto const numeric = [&](Fields const& row) { return is_number(row[column], table.dialect); };
    auto const repeats = [&](Fields const& row) { return row[column] == line[column]; };
    if (auto const number = number_in(line[column], table.dialect)) {
      sample.line.push_back(*number);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        sample.rows[row].push_back(number_in(rows[row][column], table.dialect).value_or(0));
      }
    } else if (!marks_missing(line[column]) && std::none_of(rows.begin(), rows.end(), repeats)) {
      std::string const word = unquoted(line[column]);
      if (rows.size() >= 2 && std::all_of(rows.begin(), rows.end(), numeric)) {
        contrast.word_over_numbers = word;
      }
      // A row may well be named id_7.
      contrast.usual_name |= names_a_label(word) ||
                             (names_an_id(word) && !names_an_id(unquoted(rows.front()[column])));
    }
  }
  contrast.ordered = is_ordered(sample.line);
  contrast.whole_over_fractions = sample.whole_over_fractions();
  contrast.regular = sample.regular();
  if (!contrast.regular && sample.line.size() > 4) {
    sample.drop_last_column(); // A column of labels may be numbered afresh: 0,1,2,3,0.
    contrast.regular = sample.regular();
  }
  return contrast;
}

} // namespace kith::io
