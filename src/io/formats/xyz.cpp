// XYZ: a bare table of points, or molecular frames, each a count, a comment and a line per atom.

#include "io/column_finder.hpp"
#include "io/column_names.hpp"
#include "io/columns.hpp"
#include "io/failure.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/xyz_comment.hpp"
#include "io/limits.hpp"
#include "io/text/table.hpp"

namespace kith::io {
namespace {

bool next_filled(Lines& lines) {
  while (lines.next()) {
    if (!trimmed(lines.text()).empty()) {
      return true;
    }
  }
  return false;
}

/// The names that an extended file's `Properties=species:S:1:pos:R:3` gives the columns.
std::vector<std::string> property_names(Lines const& comment, XyzKeys const& keys) {
  auto const found = keys.find("properties");
  if (found == keys.end() || found->second.empty()) {
    return {};
  }
  std::string_view const list = found->second;
  Fields const parts = split(list, {':'});
  std::vector<std::string> names;
  for (std::size_t i = 0; i < parts.size(); i += 3) {
    auto const count = i + 2 < parts.size() ? to_count(parts[i + 2]) : std::nullopt;
    if (!count || *count > limits::columns - length_of(names) || parts[i].size() > 100) {
      fail(comment.title(), "{} is not a list of name:type:count.", shown(list));
    }
    for (std::int64_t j = 0; j < *count; ++j) {
      if (parts[i] == "pos" && *count == 3) {
        names.emplace_back(1, "xyz"[j]);
      } else {
        names.push_back(std::string(parts[i]) + (*count == 1 ? "" : fmt::format("_{}", j)));
      }
    }
  }
  return names;
}

std::vector<std::string> plain_names(Lines const& atom) {
  std::vector<std::string> names{"species", "x", "y", "z"};
  Fields const fields = split(atom.text());
  if (fields.size() == 3 && to_number(fields.front())) {
    names.erase(names.begin());
  }
  names.resize(std::max(names.size(), fields.size()));
  return names;
}

/// Describes the frame whose count `lines` stands on, and moves to the frame's last line.
Table next_frame(Input const& file, Lines& lines) {
  Table frame{file, {Dialect::blanks, true}};
  frame.more_follows = true;
  frame.rows = to_count(trimmed(lines.text()));
  if (!frame.rows) {
    fail(lines.title(), "{} should be the number of atoms of a frame. Check the count before it.",
         shown(lines.text()));
  }
  std::string const place = lines.title();
  if (lines.next()) {
    XyzKeys const keys = xyz_keys(lines.text());
    frame.columns.names = property_names(lines, keys);
    frame.box = xyz_box(keys);
  }
  frame.start = lines.end();
  for (std::int64_t atom = 0; atom < *frame.rows; ++atom) {
    if (!next_filled(lines)) {
      fail(place, "the frame promises {} atoms, but {} follow its comment line.", *frame.rows,
           atom);
    }
    if (frame.columns.names.empty()) {
      frame.columns.names = plain_names(lines);
    }
  }
  frame.columns.count = length_of(frame.columns.names);
  frame.columns.coordinates = xyz_columns(frame.columns.names);
  frame.box.columns = frame.columns.coordinates;
  if (frame.columns.coordinates.empty() && *frame.rows > 0) {
    fail(place, "the frame's Properties have no pos:R:3.");
  }
  return frame;
}

[[noreturn]] void fail_to_pick(std::string const& path, std::int64_t frames) {
  fail(path, "the file has {} frame(s). Pick one with --frame, from 0 to {}, or give --frame all.",
       frames, frames - 1);
}

Table molecule(Input const& file, Lines& lines, std::optional<std::int64_t> wanted) {
  Table frame;
  std::int64_t frames = 0;
  for (bool more = true; more; ++frames) {
    frame = next_frame(file, lines);
    more = next_filled(lines);
    // A count that is too small would drop atoms, so the line after the frame is checked too.
    if (frames == wanted && (!more || to_count(trimmed(lines.text())))) {
      return frame;
    }
  }
  if (wanted || frames > 1) {
    fail_to_pick(file->path(), frames);
  }
  return frame;
}

/// Keeps the columns that another frame starts with too.
void keep_common_columns(Table& all, Columns const& other, std::string const& place) {
  std::vector<std::string>& names = all.columns.names;
  if (other.names == names) {
    return;
  }
  names.erase(
      std::mismatch(names.begin(), names.end(), other.names.begin(), other.names.end()).first,
      names.end());
  all.columns.count = length_of(names);
  if (xyz_columns(names).empty()) {
    fail(place, "this frame has other columns before its positions than the first. Search one "
                "frame at a time, or save them with the same Properties.");
  }
  all.tidy = [count = names.size()](Fields& fields) {
    fields.resize(std::min(fields.size(), count));
  };
}

Table trajectory(Input const& file, Lines& lines) {
  Table all;
  std::vector<Frame> frames;
  std::vector<std::int64_t> frame_lines;
  std::int64_t rows = 0;
  do {
    std::int64_t const line = lines.start().line;
    frame_lines.insert(frame_lines.end(), {line, line + 1});
    Table const frame = next_frame(file, lines);
    frames.push_back({*frame.rows, frame.box});
    if (rows == 0) {
      all = frame;
    } else if (*frame.rows > 0) {
      keep_common_columns(all, frame.columns, line_title(*file, line));
    }
    rows += *frame.rows;
  } while (next_filled(lines));
  all.rows = rows;
  all.box = {};
  all.frames = std::move(frames);
  all.frame_lines = std::move(frame_lines);
  return all;
}

Table bare_points(Input const& file, ReadOptions const& options) {
  if (options.frame > 0) {
    fail_to_pick(file->path(), 1);
  }
  Table table = detect_table(file, options);
  Columns& columns = table.columns;
  if (!columns.names.empty() && starts_with(columns.names.front(), "//")) {
    columns.names.front().erase(0, 2); // CloudCompare writes //X.
  }
  columns.coordinates = xyz_columns(columns.names);
  table.may_number_rows = columns.coordinates.empty() && columns.count > 3;
  if (columns.coordinates.empty()) {
    if ((!options.id_column.empty() &&
         ColumnFinder(file->path(), columns).find(trimmed(options.id_column)) == 0) ||
        (!columns.names.empty() && names_an_id(columns.names.front()))) {
      if (!columns.id && options.id_column.empty()) {
        columns.new_rule = id_rule;
      }
      columns.id = 0;
    }
    std::int64_t const x = columns.id || table.text_first ? 1 : 0;
    if (columns.count < x + 3) {
      fail(file->path(), "the rows have fewer than the three numbers x, y and z.");
    }
    columns.coordinates = {x, x + 1, x + 2};
  }
  return table;
}

} // namespace

std::unique_ptr<Reader> open_xyz(Input const& file, ReadOptions const& options) {
  Lines lines(*file);
  bool const molecular = next_filled(lines) && to_count(trimmed(lines.text()));
  Table table = !molecular                    ? bare_points(file, options)
                : options.frame == all_frames ? trajectory(file, lines)
                                              : molecule(file, lines, options.frame);
  table.has_frames = true;
  return read_table(std::move(table), options);
}

} // namespace kith::io
