#include "io/columns.hpp"

#include "io/basics.hpp"
#include "io/column_finder.hpp"
#include "io/column_names.hpp"
#include "io/failure.hpp"
#include "io/limits.hpp"

namespace kith::io {
namespace {

using Numbers = std::vector<std::int64_t>;

/// The columns that are not coordinates, the id or labels. Refuses a coordinate with two uses.
Numbers unused(std::string const& path, Columns const& columns) {
  std::vector<bool> used(to_size(columns.count));
  for (std::int64_t const column : columns.labels) {
    used[to_size(column)] = true;
  }
  if (columns.id) {
    used[to_size(*columns.id)] = true;
  }
  for (std::int64_t const column : columns.coordinates) {
    if (used[to_size(column)]) {
      fail(path, "{} is chosen twice. A coordinate cannot also be an id, a label or another one.",
           column_title(columns, column));
    }
    used[to_size(column)] = true;
  }
  Numbers rest;
  for (std::int64_t column = 0; column < columns.count; ++column) {
    if (!used[to_size(column)]) {
      rest.push_back(column);
    }
  }
  return rest;
}

bool contains(Numbers const& numbers, std::int64_t number) {
  return std::find(numbers.begin(), numbers.end(), number) != numbers.end();
}

/// Takes the columns that are named like ids out of `wanted`. The first of them names the rows.
void set_ids_aside(Columns& columns, Numbers& wanted, bool labels) {
  // Labels may be ids themselves, so there only a first column of several is one.
  auto const is_id = [&, several = wanted.size() > 1](std::int64_t column) {
    return !columns.names.empty() && names_an_id(columns.names[to_size(column)]) &&
           (!labels || (column == 0 && several));
  };
  if (auto const id = std::find_if(wanted.begin(), wanted.end(), is_id); id != wanted.end()) {
    columns.id = columns.id.value_or(*id);
    columns.new_rule = id_rule;
    wanted.erase(std::remove_if(id, wanted.end(), is_id), wanted.end());
  }
}

Columns by_options(std::string const& path, Columns columns, ReadOptions const& options) {
  ColumnFinder const finder(path, columns);
  columns.labels = finder.list(options.label_columns);
  if (!options.columns.empty()) {
    columns.coordinates = finder.list(options.columns);
  }
  std::optional<std::int64_t> const own_id = columns.id;
  if (!options.id_column.empty()) {
    columns.id = finder.find(trimmed(options.id_column));
    if (!columns.id) {
      finder.fail_to_find(options.id_column);
    }
  } else if (columns.id && contains(columns.coordinates, *columns.id)) {
    columns.id.reset();
  }

  if (options.labels_for) {
    columns.coordinates.clear();
  }
  Numbers& wanted = options.labels_for ? columns.labels : columns.coordinates;
  if (wanted.empty()) {
    wanted = unused(path, columns);
    wanted.erase(std::remove(wanted.begin(), wanted.end(), own_id), wanted.end());
    set_ids_aside(columns, wanted, options.labels_for.has_value());
    auto const is_other = [&](std::int64_t column) {
      return std::binary_search(columns.others.begin(), columns.others.end(), column);
    };
    wanted.erase(std::remove_if(wanted.begin(), wanted.end(), is_other), wanted.end());
  }
  if (wanted.empty()) {
    fail(path, "no column is left for the {}.",
         options.labels_for ? "labels" : "coordinates. Name them with --columns");
  }
  return columns;
}

Columns by_names(std::string const& path, Columns columns, Columns const& like) {
  ColumnFinder const finder(path, columns);
  auto const twin = [&, same = columns.names == like.names](std::int64_t column) {
    return same ? column : finder.named(like.names[to_size(column)]);
  };
  columns.coordinates.clear();
  for (std::int64_t const column : like.coordinates) {
    auto const found = twin(column);
    if (!found) {
      finder.fail_to_find(like.names[to_size(column)], ", which the references have");
    }
    columns.coordinates.push_back(*found);
  }
  for (std::int64_t const column : like.labels) {
    if (auto const found = twin(column)) {
      columns.labels.push_back(*found);
    }
  }
  if (columns.labels.size() != like.labels.size()) {
    columns.labels.clear();
  }
  if (auto const found = like.id ? twin(*like.id) : std::nullopt) {
    columns.id = found;
  } else if (columns.id && contains(columns.coordinates, *columns.id)) {
    columns.id.reset();
  }
  return columns;
}

/// The references' selection, for a file that has their columns less the labels.
Columns without_labels(Columns columns, Columns const& like) {
  auto const moved = [&](std::int64_t column) {
    return column - std::count_if(like.labels.begin(), like.labels.end(),
                                  [&](std::int64_t label) { return label < column; });
  };
  columns.coordinates = like.coordinates;
  std::transform(like.coordinates.begin(), like.coordinates.end(), columns.coordinates.begin(),
                 moved);
  if (like.id && !contains(like.labels, *like.id)) {
    columns.id = moved(*like.id);
  }
  return columns;
}

Columns by_references(std::string const& path, Columns columns, ReadOptions const& options) {
  Columns const& like = *options.like;
  if (!columns.names.empty() && !like.names.empty()) {
    return by_names(path, std::move(columns), like);
  }
  if (columns.coordinates.empty() && columns.count == like.count && !like.names.empty()) {
    Columns same = like;
    same.names.clear();
    same.new_rule = columns.new_rule;
    return same;
  }
  if (columns.count != like.count) {
    bool const plain = columns.coordinates.empty() && (!columns.id || like.id);
    if (plain && columns.count == like.count - length_of(like.labels)) {
      return without_labels(std::move(columns), like);
    }
    if (columns.count - (columns.id ? 1 : 0) == length_of(like.coordinates)) {
      return by_options(path, std::move(columns), {});
    }
  }
  return by_options(path, std::move(columns), options);
}

void put_latitude_first(std::string const& path, Columns& columns, ReadOptions const& options) {
  Numbers& pair = columns.coordinates;
  if (!columns.names.empty()) {
    auto const northing = [&](std::int64_t column) {
      std::string const& name = columns.names[to_size(column)];
      return (names_a_latitude(name) ? 1 : 0) - (names_a_longitude(name) ? 1 : 0);
    };
    if (northing(pair[0]) < northing(pair[1])) {
      std::swap(pair[0], pair[1]);
      columns.new_rule = "the names of its columns say which is the latitude";
    }
    // Maps have the longitude as x, but a table of latitudes and longitudes may be named so too.
    if (options.columns.empty() && !options.like &&
        lower_case(columns.names[to_size(pair[0])]) == "x" &&
        lower_case(columns.names[to_size(pair[1])]) == "y") {
      fail(path, "x may be the longitude or the latitude. Name the latitude first, with "
                 "--columns y,x or --columns x,y.");
    }
  } else if (options.like && options.columns.empty() &&
             !std::is_sorted(options.like->coordinates.begin(), options.like->coordinates.end())) {
    Numbers const& theirs = options.like->coordinates;
    fail(path,
         "the columns have no names, and the references have the longitude first. Give this file "
         "a header, or if its columns are as theirs, give --columns {},{}.",
         theirs.front(), theirs.back());
  }
}

} // namespace

void check_column_count(std::string const& path, std::int64_t count) {
  if (count < 1 || count > limits::columns) {
    fail(path, "a row has {} columns, and Kith reads 1 to {}.", count, limits::columns);
  }
}

Columns select_columns(std::string const& path, Columns columns, ReadOptions const& options,
                       std::vector<std::string>& notes) {
  check_column_count(path, columns.count);
  columns = options.like ? by_references(path, std::move(columns), options)
                         : by_options(path, std::move(columns), options);
  if (options.on_sphere && columns.coordinates.size() == 2) {
    put_latitude_first(path, columns, options);
  }
  Numbers const rest = unused(path, columns);
  if (!rest.empty() && options.columns.empty() && !options.labels_for) {
    std::vector<std::string> names;
    for (std::int64_t const column : rest) {
      std::string name = columns.names.empty()
                             ? std::to_string(column)
                             : std::string(list_of(columns.names[to_size(column)]));
      if (names.empty() || names.back() != name || name == columns.names[to_size(column)]) {
        names.push_back(std::move(name));
      }
    }
    notes.push_back(fmt::format("{}: these columns are not used: {}.", path, listed(names)));
  }
  if (columns.id && options.id_column.empty()) {
    notes.push_back(
        fmt::format("{}: {} names the rows.", path, column_title(columns, *columns.id)));
  }
  return columns;
}

std::vector<std::int64_t> xyz_columns(std::vector<std::string> const& names) {
  Numbers found;
  for (std::string_view const axis : {"x", "y", "z"}) {
    auto const name = std::find_if(names.begin(), names.end(), [&](std::string const& text) {
      return lower_case(text) == axis;
    });
    if (name == names.end()) {
      return {};
    }
    found.push_back(name - names.begin());
  }
  return found;
}

std::string column_title(Columns const& columns, std::int64_t column) {
  bool const named = column < length_of(columns.names) && !columns.names[to_size(column)].empty();
  return "column " + (named ? shown(columns.names[to_size(column)]) : std::to_string(column));
}

bool may_be_counter(Columns const& columns) {
  // R calls row names X when it reads them back, so only x beside y is surely an axis.
  std::string const pair = columns.names.size() < 2 ? "" : columns.names[0] + columns.names[1];
  return columns.coordinates.size() >= 2 && columns.coordinates.front() == 0 && pair != "xy" &&
         pair != "XY";
}

void fail_as_counter(std::string const& path, Columns const& columns, double first) {
  fail(path,
       "{} counts up by one from {}, so it may number the rows. If it does, give --id-column 0. "
       "If it is a coordinate, list it in --columns, as in --columns 0-{}.",
       column_title(columns, 0), first, columns.coordinates.back());
}

void fail_as_measured_id(std::string const& place, std::int64_t column, double value) {
  fail(place,
       "the column is named like an id, but holds {}. If it names the rows, give "
       "--id-column {}. If not, list the coordinates in --columns.",
       value, column);
}

void check_range(Reader const& reader, std::int64_t first, std::int64_t count) {
  if (first < 0 || count < 0 || count > reader.rows() - first) {
    throw Error(fmt::format("cannot read {} rows from row {} of {}", count, first, reader.rows()));
  }
}

} // namespace kith::io
