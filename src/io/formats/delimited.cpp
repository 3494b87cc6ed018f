// Delimited text, GloVe and word2vec: what stands above the rows.

#include "io/failure.hpp"
#include "io/text/shape.hpp"
#include "io/text/table.hpp"

namespace kith::io {
namespace {

/// A line at the top of the file.
struct TopLine {
  Position start;
  Position end;
  std::string text;
};

bool is_one_of(std::string_view field, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), lower_case(unquoted(field))) != words.end();
}

bool marks_missing(std::string_view field) {
  return is_one_of(field, {"", "?", "-", "na", "n/a", "#n/a", "null", "none"});
}

/// Whether the fields from `first` on count up from 0, or through years, as column names do.
bool counts_up(Fields const& fields, std::size_t first) {
  auto const start = first < fields.size() ? to_count(unquoted(fields[first])) : std::nullopt;
  bool counts = start && (*start == 0 || (*start >= 1900 && *start < 2100));
  for (std::size_t i = first; counts && i < fields.size(); ++i) {
    counts = to_count(unquoted(fields[i])) == *start + static_cast<std::int64_t>(i - first);
  }
  return counts;
}

class Detector {
public:
  Detector(Input const& file, ReadOptions const& options) : options_(options) {
    Shape shape = detect_shape(*file, options.labels_for.has_value());
    numeric_ = std::move(shape.numeric);
    numeric_count_ = std::count(numeric_.begin(), numeric_.end(), true);
    table_ = {file, shape.dialect, {}, {length_of(numeric_)}};
    table_.comments = numeric_count_ > 0;
    table_.text_first = !numeric_.front();
    if (shape.ends_empty) {
      note("the empty column at the end of each line is not used.");
    }
    read_top();
  }

  Table table() && {
    if (auto const header = find_header()) {
      take_names(top_[*header]);
      note_title(*header);
      if (numeric_count_ == 0 && !options_.header) {
        note(shown(top_[*header].text) + " is read as a header.");
      }
    } else if (!take_word2vec_header()) {
      std::size_t first_row = 0;
      while (first_row + 1 < top_.size() && is_title(fields(first_row))) {
        table_.start = top_[first_row++].end;
      }
      note_title(first_row);
      refuse_numbers_as_names(first_row);
    }
    if (table_.columns.names.empty() && is_word_list()) {
      table_.columns.id = 0;
      // A quote is a word like any other, unless the words are quoted.
      table_.dialect.quotes = unquoted(fields(top_.size() - 1).front()).size() + 2 ==
                              fields(top_.size() - 1).front().size();
    }
    return std::move(table_);
  }

private:
  std::int64_t width() const { return table_.columns.count; }
  Fields fields(std::size_t line) const { return split(top_[line].text, table_.dialect); }

  /// In how many of the columns of numbers these fields have one.
  std::int64_t numbers_in(Fields const& fields) const {
    std::int64_t count = 0;
    for (std::size_t i = 0; i < std::min(fields.size(), numeric_.size()); ++i) {
      count += numeric_[i] && is_number(fields[i], table_.dialect) ? 1 : 0;
    }
    return count;
  }

  /// Keeps the lines up to the first that is plainly a row, and one more.
  void read_top() {
    Lines lines(*table_.file, {}, table_.dialect);
    while (top_.size() < (numeric_count_ == 0 ? 1 : std::min<std::size_t>(plain_row_ + 2, 200)) &&
           lines.next()) {
      if (kind_of(lines.text(), table_) == LineKind::row) {
        top_.push_back({lines.start(), lines.end(), std::string(lines.text())});
        Fields const row = fields(top_.size() - 1);
        if (plain_row_ + 1 == top_.size() &&
            !(fits(row, width()) && 2 * numbers_in(row) > numeric_count_)) {
          ++plain_row_;
        }
      }
    }
    if (top_.empty()) {
      fail(table_.file->path(), "the file has no rows.");
    }
  }

  /// R leaves out the name of the column of row names.
  bool lacks_first_name(Fields const& names) const {
    return length_of(names) == width() - 1 && plain_row_ < top_.size() &&
           (table_.text_first || starts_with(top_[plain_row_].text, "\""));
  }

  bool is_header(Fields const& names) const {
    if (fits(names, width()) && is_empty(names.front()) && counts_up(names, 1)) {
      return true; // pandas, with its default names.
    }
    bool const has_number = std::any_of(names.begin(), names.end(), [&](std::string_view name) {
      return is_number(name, table_.dialect);
    });
    if (is_title(names)) {
      return false;
    }
    return fits(names, width()) ? numbers_in(names) == 0 && !all_missing(names)
                                : lacks_first_name(names) && !has_number;
  }

  /// Whether this is a row that has no numbers only because they are marked as missing.
  bool all_missing(Fields const& cells) const {
    if (options_.labels_for && is_empty(cells.front())) {
      return false; // The only numbers may be those of pandas' unnamed row index.
    }
    for (std::size_t i = 0; i < numeric_.size(); ++i) {
      if ((numeric_[i] || numeric_count_ == 0) && !marks_missing(cells[i])) {
        return false;
      }
    }
    return true;
  }

  /// One cell of words. Above two columns it may be the header of one with decimal commas.
  bool is_title(Fields const& cells) const {
    return width() > 2 && filled_width(cells) == 1 && !marks_missing(cells.front()) &&
           unquoted(cells.front()).find_first_of("0123456789+-.") != 0;
  }

  std::optional<std::size_t> find_header() const {
    if (options_.header == false) {
      return std::nullopt;
    }
    if (numeric_count_ == 0 && options_.labels_for && !options_.header) {
      return words_have_header() ? std::optional<std::size_t>(0) : std::nullopt;
    }
    for (std::size_t line = std::min(plain_row_ + 1, top_.size()); line-- > 0;) {
      if (is_header(fields(line))) {
        refuse_two_headers(line);
        return line;
      }
    }
    return options_.header ? std::optional(std::min(plain_row_, top_.size() - 1)) : std::nullopt;
  }

  /// Among words, a header shows by its name, or as one line too many that never comes again.
  bool words_have_header() const {
    std::int64_t rows = 0;
    std::int64_t like_first = 0;
    for (Lines lines(*table_.file, {}, table_.dialect); lines.next();) {
      rows += kind_of(lines.text(), table_) == LineKind::row ? 1 : 0;
      like_first += lines.text() == top_.front().text ? 1 : 0;
    }
    return like_first == 1 &&
           (rows - 1 == options_.labels_for ||
            is_one_of(top_.front().text, {"label", "labels", "class", "target"}));
  }

  void refuse_two_headers(std::size_t header) const {
    if (header == 0 || top_[header - 1].end.line != top_[header].start.line) {
      return;
    }
    Fields const above = fields(header - 1);
    if (filled_width(above) == width() && is_header(above) &&
        std::none_of(above.begin() + 1, above.begin() + width(), is_empty)) {
      fail(line_title(*table_.file, top_[header].start.line),
           "both this line and the one above look like the header. Start the one that is not "
           "with #.");
    }
  }

  void refuse_numbers_as_names(std::size_t line) const {
    if (options_.header || line + 1 >= top_.size()) {
      return;
    }
    std::size_t const first = table_.text_first ? 1 : 0;
    std::int64_t const count = width() - static_cast<std::int64_t>(first);
    bool const fractions_follow = top_[line + 1].text.find('.') != std::string::npos;
    if (count >= (fractions_follow ? 3 : 16) && counts_up(fields(line), first)) {
      fail(line_title(*table_.file, top_[line].start.line),
           "{} may be a header or a point. Start the line with # if it is a header; if not, "
           "write one of its numbers with a decimal point.",
           shown(top_[line].text));
    }
  }

  void take_names(TopLine const& header) {
    Fields const cells = split(header.text, table_.dialect);
    std::vector<std::string>& names = table_.columns.names;
    names.resize(length_of(cells) < width() ? 1 : 0);
    std::transform(cells.begin(), cells.end(), std::back_inserter(names), unquoted);
    names.resize(to_size(width()));
    if (width() > 1 && (names.front().empty() || names.front() == "Unnamed: 0")) {
      table_.columns.id = 0; // The row index of pandas or R.
    }
    table_.start = header.end;
  }

  void note(std::string const& text) { table_.notes.push_back(table_.file->path() + ": " + text); }

  void note_title(std::size_t lines) {
    if (lines > 0) {
      note(fmt::format("skipped {} line(s) above the table, from {} on.", lines,
                       shown(top_.front().text)));
    }
  }

  bool is_word_list() const {
    return table_.dialect.separator == Dialect::blanks && table_.text_first &&
           numeric_count_ == width() - 1 && !options_.labels_for;
  }

  /// word2vec starts with the numbers of words and of dimensions.
  bool take_word2vec_header() {
    Fields const counts = fields(0);
    if (is_word_list() && counts.size() == 2 && to_count(counts[1]) == width() - 1) {
      table_.rows = to_count(counts[0]);
    }
    if (table_.rows) {
      table_.start = top_.front().end;
    }
    return table_.rows.has_value();
  }

  ReadOptions const& options_;
  std::vector<bool> numeric_;
  std::int64_t numeric_count_ = 0;
  Table table_;
  std::vector<TopLine> top_;
  std::size_t plain_row_ = 0; ///< In top_, or its size.
};

} // namespace

Table detect_table(Input const& file, ReadOptions const& options) {
  return Detector(file, options).table();
}

} // namespace kith::io
