#include "io/column_finder.hpp"

#include "io/basics.hpp"
#include "io/column_names.hpp"
#include "io/failure.hpp"

namespace kith::io {

ColumnFinder::ColumnFinder(std::string const& path, Columns const& columns)
    : path_(path), columns_(columns) {
  for (std::int64_t i = 0; i < length_of(columns.names); ++i) {
    by_name_[lower_case(columns.names[to_size(i)])].push_back(i);
  }
}

std::optional<std::int64_t> ColumnFinder::named(std::string_view name) const {
  auto const entry = by_name_.find(lower_case(name));
  if (entry == by_name_.end()) {
    return std::nullopt;
  }
  std::vector<std::int64_t> found;
  for (std::int64_t const column : entry->second) {
    if (entry->second.size() == 1 || columns_.names[to_size(column)] == name) {
      found.push_back(column);
    }
  }
  if (found.size() != 1) {
    fail(path_, "several columns are named {}. Rename all but one.", shown(name));
  }
  return found.front();
}

void ColumnFinder::fail_to_find(std::string_view word, std::string_view detail) const {
  std::vector<std::string> names;
  for (std::string const& name : columns_.names) {
    if (names.empty() || names.back() != list_of(name)) {
      names.emplace_back(list_of(name));
    }
  }
  fail(path_, "there is no column {}{}. The columns are 0 to {}{}.", shown(word), detail,
       columns_.count - 1, columns_.names.empty() ? ", and have no names" : ": " + listed(names));
}

std::optional<std::int64_t> ColumnFinder::find(std::string_view word) const {
  if (auto const number = to_count(word); number && *number < columns_.count) {
    return number;
  }
  auto const column = named(word);
  return !column && lower_case(word) == "last" ? columns_.count - 1 : column;
}

std::vector<std::int64_t> ColumnFinder::list(std::string_view text) const {
  if (auto const column = text.empty() ? std::nullopt : find(trimmed(text))) {
    return {*column}; // A name may hold commas.
  }
  std::vector<std::int64_t> found;
  for (std::size_t start = 0; start < text.size();) {
    std::size_t const end = std::min(text.find(',', start), text.size());
    append(trimmed(text.substr(start, end - start)), found);
    start = end + 1;
  }
  return found;
}

void ColumnFinder::append(std::string_view item, std::vector<std::int64_t>& found) const {
  auto first = find(item);
  auto last = first;
  if (!first) { // A list's name stands for all its values.
    first = named(name_in_list(item, 0));
    for (last = first;
         last && *last + 1 < columns_.count &&
         columns_.names[to_size(*last + 1)] ==
             name_in_list(list_of(columns_.names[to_size(*first)]), *last + 1 - *first);) {
      ++*last;
    }
  }
  if (std::size_t const dash = item.find('-'); !first && dash != std::string_view::npos) {
    first = find(trimmed(item.substr(0, dash)));
    last = find(trimmed(item.substr(dash + 1)));
  }
  if (!first || !last || *first > *last) {
    fail_to_find(item);
  }
  for (std::int64_t column = *first; column <= *last; ++column) {
    found.push_back(column);
  }
}

} // namespace kith::io
