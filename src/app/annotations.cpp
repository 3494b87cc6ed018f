#include "app/annotations.hpp"

#include "app/spelling.hpp"
#include "io/basics.hpp"
#include "io/failure.hpp"

#include <cmath>
#include <set>
#include <tuple>

namespace kith::app {
namespace {

/// Calls `function` with the text of each row of the first column, a few megabytes at a time.
template <class Function>
void for_each_text(LabelColumns const& columns, Function const& function) {
  constexpr std::int64_t step = 1 << 18;
  io::Reader& reader = *columns.reader;
  std::size_t const width = reader.selection().labels.size();
  for (std::int64_t first = 0; first < reader.rows(); first += step) {
    auto const texts = reader.labels(first, std::min(step, reader.rows() - first));
    for (std::size_t at = columns.first; at < texts.size(); at += width) {
      function(texts[at]);
    }
  }
}

} // namespace

std::vector<std::string> LabelColumns::names() const {
  io::Columns const& columns = reader->selection();
  std::vector<std::string> names;
  for (std::size_t at = 0; at < count; ++at) {
    names.push_back(columns.names.empty() ? "value" + (count > 1 ? std::to_string(at) : "")
                                          : columns.names[io::to_size(columns.labels[first + at])]);
  }
  return names;
}

std::vector<std::int64_t> Classes::add(std::vector<std::string> const& spellings) {
  if (!numeric_) {
    numeric_ = std::all_of(spellings.begin(), spellings.end(),
                           [](std::string const& text) { return value_of(text).has_value(); });
  }
  // Of several spellings, the shortest names the class.
  using Entry = std::tuple<std::optional<long double>, std::string, std::size_t, std::string_view,
                           std::size_t>;
  std::vector<Entry> sorted;
  sorted.reserve(spellings.size());
  for (std::string const& text : spellings) {
    sorted.emplace_back(*numeric_ ? value_of(text) : std::nullopt,
                        merge_ == true ? loose_spelling(text) : standard_spelling(text, *numeric_),
                        text.size(), text, sorted.size());
  }
  std::sort(sorted.begin(), sorted.end());
  std::vector<std::int64_t> numbers(spellings.size());
  std::optional<long double> last_value;
  std::int64_t last_number = -1;
  for (auto const& [value, spelling, size, text, place] : sorted) {
    auto const [entry, is_new] = by_spelling_.try_emplace(spelling, io::length_of(names_));
    if (is_new) {
      names_.emplace_back(text);
    }
    std::int64_t const number = entry->second;
    bool const split = value && value == last_value && number != last_number;
    bool const merged = !value && names_[io::to_size(number)] != text;
    bool const reordered =
        !value && use_ == labels && last_number >= 0 && text < names_[io::to_size(last_number)];
    new_rules_ = new_rules_ || split || merged || reordered;
    last_value = value;
    numbers[place] = last_number = number;
  }
  return numbers;
}

void Classes::refuse_lookalikes(std::size_t first_new, std::vector<std::int64_t> const& in_file,
                                std::string const& path) const {
  if (merge_ || first_new == names_.size() || (use_ == groups && first_new == 0)) {
    return;
  }
  std::vector<bool> told_apart(names_.size());
  for (std::int64_t const number : in_file) {
    told_apart[io::to_size(number)] = use_ == groups;
  }
  std::unordered_map<std::string, std::size_t> seen;
  for (std::size_t number = 0; number < names_.size(); ++number) {
    auto const [entry, is_new] = seen.try_emplace(loose_spelling(names_[number]), number);
    if (!is_new && number >= first_new && !told_apart[entry->second]) {
      io::fail(path,
               "{} and {} may be one {} or two. Say which with --lookalikes same or "
               "--lookalikes different.",
               io::shown(names_[entry->second]), io::shown(names_[number]),
               use_ == groups ? "group" : "class");
    }
  }
}

std::vector<std::int64_t> Classes::read(LabelColumns const& column) {
  std::unordered_map<std::string, std::int64_t> seen;
  std::vector<std::string> spellings;
  std::vector<std::int64_t> classes;
  for_each_text(column, [&](std::string const& text) {
    auto const [entry, is_new] = seen.try_emplace(text, io::length_of(spellings));
    if (is_new) {
      spellings.push_back(text);
    }
    classes.push_back(entry->second);
  });
  std::size_t const known = names_.size();
  std::vector<std::int64_t> const numbers = add(spellings);
  refuse_lookalikes(known, numbers, column.reader->sources().front().path);
  for (std::int64_t& number : classes) {
    number = numbers[io::to_size(number)];
  }
  return classes;
}

std::vector<std::int64_t> Classes::whole_values() const {
  std::vector<std::int64_t> values;
  for (std::string const& name : names_) {
    auto const value = *numeric_ ? value_of(name) : std::nullopt;
    if (!value || std::floor(*value) != *value || std::fabs(*value) >= 0x1p63L) {
      return {};
    }
    values.push_back(static_cast<std::int64_t>(*value));
  }
  // 7 and 007 may be two classes, which an array of integers cannot tell apart.
  return std::set(values.begin(), values.end()).size() == values.size()
             ? values
             : std::vector<std::int64_t>();
}

std::vector<std::int64_t> read_allow_list(std::string const& path, std::int64_t references) {
  auto const reader = io::open_labels(path, io::any_rows);
  if (reader->rows() > 1 && reader->selection().labels.size() > 1) {
    io::fail(path, "an allow-list is one column, or one row, of indices or of 0 and 1.");
  }
  std::vector<double> const entries = reader->targets(0, reader->rows());
  auto const ones = std::count(entries.begin(), entries.end(), 1.0);
  auto const zeros = std::count(entries.begin(), entries.end(), 0.0);
  std::vector<std::int64_t> indices;
  // As indices, nothing but 0 and 1 would be a list of at most two entries.
  if (ones + zeros == io::length_of(entries) &&
      (ones > 1 || zeros > 1 || (ones + zeros == references && ones > 0))) {
    if (ones + zeros != references) {
      io::fail(path, "this is a mask of 0 and 1, but it has {} entries for {} references.",
               entries.size(), references);
    }
    if (ones == 1 && zeros == 1) {
      io::fail(path, "0 and 1 may be a mask or the indices of both references. List the one that "
                     "is allowed, or leave --allow out.");
    }
    for (std::int64_t index = 0; index < references; ++index) {
      if (entries[io::to_size(index)] == 1) {
        indices.push_back(index);
      }
    }
    return indices;
  }
  for (double const index : entries) {
    if (index < 0 || index >= static_cast<double>(references) || std::floor(index) != index) {
      io::fail(path, "entry {} is {}, but the references are 0 to {}.", indices.size(), index,
               references - 1);
    }
    indices.push_back(static_cast<std::int64_t>(index));
  }
  return indices;
}

} // namespace kith::app
