// Finds a text table's separator and width, by a vote among its first lines.

#include "io/text/shape.hpp"

#include "io/columns.hpp"
#include "io/failure.hpp"
#include "io/limits.hpp"

#include <map>
#include <set>

namespace kith::io {
namespace {

using Sample = std::vector<std::string>;

/// The first lines that are not blank, and do not start with a # unless `with_hashes`.
Sample sample_of(InputFile& file, Dialect dialect, bool with_hashes) {
  Sample sample;
  std::int64_t bytes = 0;
  Lines lines(file, {}, dialect);
  while (sample.size() < 200 && (bytes < limits::mebibyte || sample.size() < 4) && lines.next()) {
    std::string_view const text = trimmed(lines.text());
    if (!text.empty() && (with_hashes || text.front() != '#')) {
      sample.emplace_back(lines.text());
      bytes += length_of(text);
    }
  }
  return sample;
}

/// The rows of a sample under one separator: the most lines of one width that hold a number.
struct Candidate {
  Dialect dialect;
  std::vector<Fields> rows;

  Candidate(Sample const& sample, Dialect tried, bool need_numbers) : dialect(tried) {
    bool const divides =
        dialect.separator != Dialect::blanks && dialect.separator != Dialect::whole_line;
    std::map<std::size_t, std::vector<Fields>> by_width;
    for (std::string const& line : sample) {
      Fields fields = split(line, dialect);
      auto const numeric = [&](std::string_view field) { return is_number(field, dialect); };
      if (fields.size() > (divides ? 1 : 0) &&
          (!need_numbers || std::any_of(fields.begin(), fields.end(), numeric))) {
        by_width[fields.size()].push_back(std::move(fields));
      }
    }
    for (auto& [width, lines] : by_width) {
      if (lines.size() >= rows.size()) {
        rows = std::move(lines);
      }
    }
  }

  /// The characters of a row that are left outside numbers. The right separator leaves fewest.
  std::size_t leftover() const {
    std::size_t count = 0;
    for (std::string_view const field : rows.back()) {
      count += is_number(field, dialect) ? 0 : field.size();
    }
    // Blanks also stand inside text, so they beat another separator only with a perfect score.
    return dialect.separator == Dialect::blanks && count > 0 ? to_size(limits::line_bytes) : count;
  }
};

/// Tabs either align columns or stand around missing values. They align if all rows have equally
/// many values, as does any header, and these cannot be rows of one width with gaps here and there.
Dialect dialect_of_tabs(Sample const& sample) {
  Dialect const plain{'\t', true};
  Dialect const aligned{'\t', true, '.', true};
  std::set<std::size_t> counts;
  std::set<std::int64_t> widths;
  std::vector<bool> filled;
  std::int64_t full_width = 0;
  for (auto line = sample.rbegin(); line != sample.rend(); ++line) {
    if (line->find('\t') == std::string::npos) {
      continue;
    }
    Fields const values = split(*line, aligned);
    bool const is_row = std::any_of(values.begin(), values.end(), [&](std::string_view field) {
      return is_number(field, plain);
    });
    if (values.size() < 2) {
      continue;
    }
    counts.insert(values.size());
    if (!is_row) {
      break; // Above the header are only titles.
    }
    Fields const fields = split(*line, plain);
    widths.insert(length_of(fields));
    full_width = std::max(full_width, filled_width(fields));
    filled.resize(std::max(filled.size(), fields.size()));
    for (std::size_t column = 0; column < fields.size(); ++column) {
      filled[column] = filled[column] || !fields[column].empty();
    }
  }
  bool const gaps = counts.size() == 1 && to_size(full_width) > *counts.begin();
  auto const ever_filled = to_size(std::count(filled.begin(), filled.end(), true));
  return gaps && (widths.size() > 1 || ever_filled == *counts.begin()) ? aligned : plain;
}

/// The separator that finds numbers best. A tie goes to the earlier: `1,5;2,5` has semicolons.
std::optional<Dialect> dialect_of_numbers(Sample const& sample, bool labels) {
  std::vector<Candidate> candidates;
  std::size_t most_rows = 0;
  for (char const separator : {'\t', ';', ',', Dialect::blanks}) {
    Dialect const dialect = separator == '\t' ? dialect_of_tabs(sample) : Dialect{separator, true};
    most_rows = std::max(most_rows, candidates.emplace_back(sample, dialect, true).rows.size());
  }
  Candidate const* best = nullptr;
  for (Candidate const& candidate : candidates) {
    if (2 * candidate.rows.size() > (labels ? sample.size() - 1 : most_rows) &&
        (best == nullptr || candidate.leftover() < best->leftover())) {
      best = &candidate;
    }
  }
  if (best == nullptr ||
      (labels && best->dialect.separator == Dialect::blanks && best->leftover() > 0)) {
    return std::nullopt;
  }
  return best->dialect;
}

char separator_of_words(Sample const& sample) {
  for (char const separator : {'\t', ';', ','}) {
    if (Candidate(sample, {separator, true}, false).rows.size() == sample.size()) {
      return separator;
    }
  }
  return Dialect::whole_line;
}

Shape shape_of(InputFile& file, Dialect dialect, bool with_hashes, bool need_numbers) {
  // This time a quoted field may span lines.
  Sample const sample = sample_of(file, dialect, with_hashes);
  Candidate const candidate(sample, dialect, need_numbers);
  // A last column that has neither a name nor a value is only a trailing separator.
  std::int64_t width = 0;
  for (std::string const& line : sample) {
    Fields const fields = split(line, candidate.dialect);
    if (!candidate.rows.empty() && fields.size() == candidate.rows.front().size()) {
      width = std::max(width, filled_width(fields));
    }
  }
  check_column_count(file.path(), width);

  Shape shape{candidate.dialect, {}, width < length_of(candidate.rows.front())};
  for (std::size_t column = 0; column < to_size(width); ++column) {
    auto const numbers =
        std::count_if(candidate.rows.begin(), candidate.rows.end(),
                      [&](Fields const& row) { return is_number(row[column], shape.dialect); });
    shape.numeric.push_back(2 * numbers >= length_of(candidate.rows));
  }
  return shape;
}

} // namespace

Shape detect_shape(InputFile& file, bool labels) {
  Sample sample;
  // Lines that start with a # get a vote only if no others hold numbers.
  for (bool const with_hashes : {false, true}) {
    sample = sample_of(file, {}, with_hashes);
    if (auto const dialect = dialect_of_numbers(sample, labels)) {
      return shape_of(file, *dialect, with_hashes, true);
    }
  }
  if (sample.empty()) {
    fail(file.path(), "the file has no rows.");
  }
  if (!labels) {
    fail(file.path(),
         "there are no rows of numbers separated by commas, semicolons, tabs or spaces. The "
         "file starts with {}.",
         shown(sample.front()));
  }
  return shape_of(file, {separator_of_words(sample), true}, true, false);
}

} // namespace kith::io
