#include "app/annotations.hpp"

#include "io/failure.hpp"
#include "io/text/fields.hpp"

#include <cmath>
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

/// Whole numbers are read as such, since ids beyond 2^53 must stay apart.
std::optional<long double> value_of(std::string const& text) {
  bool const negative = io::starts_with(text, "-");
  if (auto const whole = io::to_count(std::string_view(text).substr(negative ? 1 : 0))) {
    return static_cast<long double>(negative ? -*whole : *whole);
  }
  bool const longer = text.find_first_not_of("-0123456789") == std::string::npos;
  std::optional<double> const value = longer ? std::nullopt : io::to_number(text);
  return value && std::isfinite(*value) ? std::optional<long double>(*value) : std::nullopt;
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

void Classes::add(std::vector<std::string> const& spellings) {
  if (!numeric_) {
    numeric_ = std::all_of(spellings.begin(), spellings.end(),
                           [](std::string const& text) { return value_of(text).has_value(); });
  }
  // Of several spellings of a number, the shortest names its class.
  std::vector<std::tuple<std::optional<long double>, std::size_t, std::string>> sorted;
  for (std::string const& text : spellings) {
    auto const value = *numeric_ ? value_of(text) : std::nullopt;
    sorted.emplace_back(value, value ? text.size() : 0, text);
  }
  std::sort(sorted.begin(), sorted.end());
  for (auto const& [value, size, text] : sorted) {
    std::int64_t const next = io::length_of(names_);
    std::int64_t const number = value ? by_value_.try_emplace(*value, next).first->second : next;
    if (by_text_.try_emplace(text, number).second && number == next) {
      names_.push_back(text);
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
  add(spellings);
  std::vector<std::int64_t> numbers(spellings.size());
  std::transform(spellings.begin(), spellings.end(), numbers.begin(),
                 [&](std::string const& text) { return by_text_.at(text); });
  for (std::int64_t& number : classes) {
    number = numbers[io::to_size(number)];
  }
  return classes;
}

std::vector<std::string> Classes::lookalikes() const {
  std::unordered_map<std::string, std::string const*> seen;
  for (std::string const& name : names_) {
    std::string const plain = io::lower_case(name.substr(0, name.find_last_not_of(". ") + 1));
    if (auto const [entry, is_new] = seen.try_emplace(plain, &name); !is_new) {
      return {*entry->second, name};
    }
  }
  return {};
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
  return values;
}

std::vector<std::int64_t> read_allow_list(std::string const& path, std::int64_t references) {
  auto const reader = io::open_labels(path, io::any_rows);
  if (reader->rows() > 1 && reader->selection().labels.size() > 1) {
    io::fail(path, "an allow-list is one column, or one row, of indices.");
  }
  std::vector<std::int64_t> indices;
  for (double const index : reader->targets(0, reader->rows())) {
    if (index < 0 || index >= static_cast<double>(references) || std::floor(index) != index) {
      io::fail(path, "entry {} is {}, but the references are 0 to {}.", indices.size(), index,
               references - 1);
    }
    indices.push_back(static_cast<std::int64_t>(index));
  }
  // A mask would pass for a list that allows only the first two references.
  if (references > 2 && io::length_of(indices) == references &&
      *std::max_element(indices.begin(), indices.end()) <= 1) {
    io::fail(path, "this is a 0 or 1 for each reference. List the allowed indices instead.");
  }
  return indices;
}

} // namespace kith::app
