// Delimited text, GloVe and word2vec: what stands above the rows.

#include "io/column_names.hpp"
#include "io/failure.hpp"
#include "io/text/shape.hpp"
#include "io/text/top_line.hpp"

#include <set>

namespace kith::io {
namespace {

constexpr std::string_view header_rule = "another line is its header";

/// A line at the top of the file.
struct TopLine {
  Position start;
  Position end;
  std::string text;
};

bool is_one_of(std::string_view field, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), lower_case(unquoted(field))) != words.end();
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
    table_.may_number_rows = true;
    table_.text_first = !numeric_.front();
    if (shape.ends_empty) {
      note("the empty column at the end of each line is not used.");
    }
    std::string const chosen = options.columns + options.id_column + options.label_columns;
    if (shape.dialect.aligned && std::any_of(chosen.begin(), chosen.end(), is_digit)) {
      table_.columns.new_rule = "an empty column between tabs is not counted";
    }
    read_top();
  }

  Table table() && {
    if (auto const header = find_header()) {
      take_names(top_[*header]);
      if (*header + 1 == plain_row_ && plain_row_ < top_.size() && !is_header(fields(*header))) {
        table_.columns.new_rule = header_rule;
      }
      note_title(*header);
      take_second_header(*header + 1);
      if (numeric_count_ == 0 && !options_.header) {
        note(shown(top_[*header].text) + " is read as a header.");
      }
    } else if (!take_word2vec_header()) {
      std::size_t first_row = 0;
      while (first_row + 1 < top_.size() && is_title(fields(first_row))) {
        table_.start = top_[first_row++].end;
      }
      note_title(first_row);
      if (has_numbers_as_names(first_row)) {
        take_names(top_[first_row]);
        table_.columns.new_rule = header_rule;
        note(shown(top_[first_row].text) + " is read as a header.");
      } else if (!options_.header) {
        take_commented_names();
      }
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
      LineKind const kind = kind_of(lines.text(), table_);
      if (kind == LineKind::comment && top_.empty()) {
        comment_ = trimmed(lines.text()).substr(1);
      } else if (kind == LineKind::row) {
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
    if (!options_.header) {
      return std::nullopt;
    }
    // A header with a few numbers, such as a,b,2020, stands above the first plain row.
    bool const above = plain_row_ > 0 && filled_width(fields(plain_row_ - 1)) == width();
    return above ? plain_row_ - 1 : std::min(plain_row_, top_.size() - 1);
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

  /// Whether an option asks for a column by one of these words.
  bool holds_a_wanted_name(Fields const& cells) const {
    std::set<std::string> wanted;
    for (auto const* const list :
         {&options_.columns, &options_.id_column, &options_.label_columns}) {
      for (std::string_view const name : split(*list, {','})) {
        if (!name.empty() && !to_count(name) && lower_case(name) != "last") {
          wanted.insert(lower_case(name));
        }
      }
    }
    return std::any_of(cells.begin(), cells.end(), [&](std::string_view cell) {
      return wanted.count(lower_case(unquoted(cell))) > 0;
    });
  }

  /// Whether these are the names of the references' coordinates, in any order.
  bool repeats_the_references(Fields const& cells) const {
    if (!options_.like || options_.like->names.empty()) {
      return false;
    }
    std::set<std::string> own;
    std::transform(cells.begin(), cells.end(), std::inserter(own, own.end()), unquoted);
    Columns const& like = *options_.like;
    return std::all_of(like.coordinates.begin(), like.coordinates.end(), [&](std::int64_t column) {
      return own.count(like.names[to_size(column)]) > 0;
    });
  }

  /// Two signs make a line with numbers a header. One alone stops the run.
  bool has_numbers_as_names(std::size_t line) const {
    if (options_.header || line + 1 >= top_.size()) {
      return false;
    }
    Fields const cells = fields(line);
    Contrast const contrast = contrast_of(cells, top_[line].end, table_);
    bool const usual_name = contrast.usual_name && (contrast.regular || !is_word_list());
    std::string const& stray = contrast.word_over_numbers;
    bool const words = usual_name || !stray.empty() || repeats_the_references(cells);
    if ((fits(cells, width()) && holds_a_wanted_name(cells)) || (words && contrast.regular) ||
        (usual_name && contrast.ordered && contrast.whole_over_fractions)) {
      return true;
    }
    // In a file of labels, a header that is taken for a row shows as one row too many.
    if ((words || contrast.regular) && !options_.labels_for) {
      fail(line_title(*table_.file, top_[line].start.line),
           "{} may be a header or a point{}. Say which with --header or --no-header.",
           shown(top_[line].text),
           stray.empty() ? "" : " in which " + shown(stray) + " is not a number");
    }
    return false;
  }

  /// pandas writes a line for each level of column names, with the level's name above the index.
  void take_second_header(std::size_t line) {
    if (line >= top_.size() || width() < 2 || options_.labels_for) {
      return;
    }
    Fields const cells = fields(line);
    if (!fits(cells, width()) || numbers_in(cells) == 0) {
      return;
    }
    Contrast const contrast = contrast_of(cells, top_[line].end, table_);
    std::vector<std::string>& names = table_.columns.names;
    Lines next(*table_.file, top_[line].end, table_.dialect);
    bool const closed = next.next() && fits(split(next.text(), table_.dialect), width()) &&
                        filled_width(split(next.text(), table_.dialect)) <= 1;
    bool const unnamed = is_empty(cells.front()) && table_.columns.id;
    bool const word = !table_.text_first && !is_number(cells.front(), table_.dialect) &&
                      !marks_missing(cells.front());
    int const signs =
        (word || unnamed ? 1 : 0) + (closed ? 1 : 0) + (contrast.whole_over_fractions ? 1 : 0);
    // A word in a coordinate gets the message of any bad value.
    bool const may_be_id = table_.columns.id || names_an_id(names.front()) ||
                           !options_.id_column.empty() || !options_.columns.empty() ||
                           !options_.label_columns.empty();
    if (signs == 3 || (unnamed && signs == 2)) {
      bool const repeated = std::set(names.begin(), names.end()).size() < names.size();
      for (std::size_t column = 1; repeated && column < names.size(); ++column) {
        names[column] += ' ' + unquoted(cells[column]);
      }
      table_.columns.id = 0;
      table_.columns.new_rule = header_rule;
      table_.start = closed ? next.end() : top_[line].end;
      note(shown(top_[line].text) + " is read as a second line of the header.");
    } else if (!options_.header &&
               ((word && may_be_id) || unnamed || (signs == 2 && table_.text_first))) {
      fail(line_title(*table_.file, top_[line].start.line),
           "{} may be a second line of the header or a point. Start it with # if it is a header; "
           "if not, give --header.",
           shown(top_[line].text));
    }
  }

  /// NumPy writes a header as a comment. It is told from a remark by the names that matter.
  void take_commented_names() {
    Fields const cells = split(comment_, table_.dialect);
    auto const has = [&](auto const& property) {
      return std::any_of(cells.begin(), cells.end(), property);
    };
    if (length_of(cells) == width() && width() > 1 && numbers_in(cells) == 0 &&
        (names_an_id(cells.front()) || (has(names_a_latitude) && has(names_a_longitude)))) {
      take_names({{}, table_.start, comment_});
      table_.columns.new_rule = header_rule;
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
  std::string comment_;       ///< The last above top_, without its #.
  std::size_t plain_row_ = 0; ///< In top_, or its size.
};

} // namespace

Table detect_table(Input const& file, ReadOptions const& options) {
  return Detector(file, options).table();
}

} // namespace kith::io
