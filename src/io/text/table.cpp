#include "io/text/table.hpp"

#include "io/failure.hpp"

namespace kith::io {
namespace {

constexpr std::int64_t block_bytes = 256 << 10;

/// Whether a line that starts with # is a row after all: `#12` may be an id, and `#N/A` a value.
bool is_hash_row(std::string_view line, Table const& table) {
  Fields const fields = split(line, table.dialect);
  auto const numeric = [&](std::string_view field) { return is_number(field, table.dialect); };
  bool const cell_error = starts_with(line, "#N/A") || starts_with(line, "#NAME?") ||
                          ends_with(fields.front(), "!"); // #DIV/0!, #VALUE! and their kin.
  return fits(fields, table.columns.count) &&
         (cell_error || (table.text_first && std::any_of(fields.begin(), fields.end(), numeric)));
}

/// The decimal mark of the first number in a chosen column that shows it.
std::optional<char> decimal_mark_in(std::string_view row, Table const& table) {
  if (row.find(',') == std::string_view::npos && row.find('.') == std::string_view::npos) {
    return std::nullopt;
  }
  Fields const fields = split(row, table.dialect);
  for (auto const* const columns : {&table.columns.coordinates, &table.columns.labels}) {
    for (std::int64_t const column : *columns) {
      std::string const text = column < length_of(fields) ? unquoted(fields[to_size(column)]) : "";
      std::size_t const mark = text.find_first_of(",.");
      if (mark == std::string::npos || !to_number(text, text[mark])) {
        continue;
      }
      // Between tabs, 1,234 may as well be a thousand and more.
      bool const may_group = table.dialect.separator == '\t' && text[mark] == ',' &&
                             text.size() - mark == 4 && text[text.find_first_not_of("+-")] != '0';
      if (!may_group) {
        return text[mark];
      }
    }
  }
  return std::nullopt;
}

/// Whether the row is named as a spreadsheet's row of totals is.
bool names_totals(std::string_view row, Table const& table) {
  if (table.columns.id != 0 || table.columns.names.empty()) {
    return false;
  }
  char const* const end = end_of_field(row.data(), row.data() + row.size(), table.dialect);
  std::string const name = lower_case(unquoted(trimmed({row.data(), to_size(end - row.data())})));
  return name == "total" || name == "totals" || name == "grand total" || name == "sum";
}

/// Lines of one kind that the user should hear of.
struct Tally {
  std::int64_t count = 0;
  std::int64_t first_line = 0;

  void add(bool found, Lines const& lines) {
    if (found && count++ == 0) {
      first_line = lines.start().line;
    }
  }

  void note(Table& table, std::string_view what) const {
    if (count > 0) {
      table.notes.push_back(fmt::format("{}: {} {}, the first on line {}.", table.file->path(),
                                        count, what, first_line));
    }
  }
};

} // namespace

LineKind kind_of(std::string_view line, Table const& table) {
  if (!line.empty() && (is_digit(line.front()) || line.front() == '-')) {
    return LineKind::row;
  }
  if (std::all_of(line.begin(), line.end(), [&](char c) { return table.dialect.is_padding(c); })) {
    return LineKind::blank;
  }
  line = trimmed(line);
  if (table.comments && starts_with(line, "#") && !is_hash_row(line, table)) {
    return LineKind::comment;
  }
  bool const empty = std::all_of(line.begin(), line.end(), [&](char c) {
    return c == table.dialect.separator || c == '"' || is_blank(c);
  });
  return empty && filled_width(split(line, table.dialect)) == 0 ? LineKind::separators
                                                                : LineKind::row;
}

LineKind kind_of(Lines const& line, Table const& table) {
  return std::binary_search(table.frame_lines.begin(), table.frame_lines.end(), line.start().line)
             ? LineKind::blank
             : kind_of(line.text(), table);
}

Fields fields_of(Lines const& row, Table const& table) {
  Fields fields = split(row.text(), table.dialect);
  if (table.tidy) {
    table.tidy(fields);
  }
  if (table.dialect.separator == '\t' && !fits(fields, table.columns.count)) {
    // A line aligned by hand, with more tabs or with spaces, may come long after the first ones.
    Dialect aligned = table.dialect;
    aligned.aligned = true;
    aligned.separator = fields.size() == 1 ? Dialect::blanks : '\t';
    if (Fields filled = split(row.text(), aligned); length_of(filled) == table.columns.count) {
      return filled;
    }
  }
  if (!fits(fields, table.columns.count)) {
    fail(row.title(), "{} has {} field(s), where the table has {}. Fix the line{}.",
         shown(row.text()),
         length_of(fields) < table.columns.count ? length_of(fields) : filled_width(fields),
         table.columns.count, table.comments ? ", or start it with # if it is not a row" : "");
  }
  return fields;
}

std::vector<Block> index_rows(Table& table) {
  std::vector<Block> blocks;
  std::int64_t rows = 0;
  Tally comments;
  Tally empty_rows;
  Tally long_rows;
  std::optional<char> decimal_mark;
  std::int64_t totals_line = 0;
  Lines lines(*table.file, table.start, table.dialect);
  while (!(table.more_follows && rows == table.rows) && lines.next()) {
    LineKind const kind = kind_of(lines, table);
    comments.add(kind == LineKind::comment, lines);
    empty_rows.add(kind == LineKind::separators, lines);
    if (kind != LineKind::row) {
      continue;
    }
    if (empty_rows.count > 0) {
      // pandas writes a row of missing values so. Without it, later rows would get other indices.
      fail(line_title(*table.file, empty_rows.first_line),
           "the row has no values. Fill it in, or remove it if it is not a point.");
    }
    long_rows.add(lines.end().line - lines.start().line > 1, lines);
    if (blocks.empty() || lines.start().offset - blocks.back().start.offset >= block_bytes) {
      blocks.push_back({rows, lines.start()});
    }
    if (!decimal_mark && table.dialect.allows_decimal_comma()) {
      decimal_mark = decimal_mark_in(lines.text(), table);
    }
    // Only the last row matters, and only blank lines and remarks follow it.
    bool const near_end = table.file->size() - lines.end().offset < 16384;
    totals_line = near_end && names_totals(lines.text(), table) ? lines.start().line : 0;
    ++rows;
  }
  if (totals_line > 0) {
    fail(line_title(*table.file, totals_line),
         "this last row is named like a row of totals. Remove it, or if it is a point, rename it.");
  }
  if (table.rows && rows != *table.rows) {
    fail(table.file->path(), "the header promises {} rows, but {} follow it.{}", *table.rows, rows,
         rows < *table.rows ? " The file is cut short." : "");
  }
  blocks.push_back({rows, lines.end()});

  table.dialect.decimal_mark = decimal_mark.value_or('.');
  if (decimal_mark == ',') {
    table.notes.push_back(table.file->path() + ": commas are read as decimal marks.");
  }
  comments.note(table, "comment(s) skipped");
  empty_rows.note(table, "row(s) with no values skipped");
  long_rows.note(table, "row(s) with a line break in quotes");
  return blocks;
}

} // namespace kith::io
