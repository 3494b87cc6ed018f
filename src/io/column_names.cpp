#include "io/column_names.hpp"

#include "io/basics.hpp"
#include "io/text/fields.hpp"

#include <numeric>

namespace kith::io {
namespace {

using Words = std::vector<std::string>;
using Choices = std::initializer_list<std::string_view>;

/// The runs of letters, in lower case. A capital after a small letter starts a new one.
Words words_of(std::string_view name) {
  auto const small = [](char c) {
    return (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) > 127;
  };
  Words words;
  char before = ' ';
  for (char const c : name) {
    bool const capital = c >= 'A' && c <= 'Z';
    if (capital || small(c)) {
      if (small(before) ? capital : before < 'A' || before > 'Z') {
        words.emplace_back();
      }
      words.back() += capital ? static_cast<char>(c + 32) : c;
    }
    before = c;
  }
  return words;
}

std::string joined(Words const& words) {
  return std::accumulate(words.begin(), words.end(), std::string());
}

bool is_one_of(std::string_view word, Choices choices) {
  return std::find(choices.begin(), choices.end(), word) != choices.end();
}

bool has_one_of(std::string_view name, Choices choices) {
  Words const words = words_of(name);
  return std::any_of(words.begin(), words.end(),
                     [&](std::string const& word) { return is_one_of(word, choices); });
}

/// Also as the end of a longer word, as in `pickuplat`.
bool has_ending(std::string_view name, Choices endings) {
  Words const words = words_of(name);
  return std::any_of(words.begin(), words.end(), [&](std::string const& word) {
    return std::any_of(endings.begin(), endings.end(),
                       [&](std::string_view ending) { return ends_with(word, ending); });
  });
}

} // namespace

std::string name_in_list(std::string_view list, std::int64_t place) {
  return std::string(list) + '[' + std::to_string(place) + ']';
}

std::string_view list_of(std::string_view name) {
  std::size_t const open = name.rfind('[');
  bool const in_list = open != std::string_view::npos && name.back() == ']' &&
                       to_count(name.substr(open + 1, name.size() - open - 2));
  return in_list ? name.substr(0, open) : name;
}

bool names_an_id(std::string_view name) {
  constexpr std::size_t longest = 100;
  Words const words = words_of(name.substr(0, longest));
  if (words.empty() || list_of(name) != name) {
    return false;
  }
  std::string const whole = joined(words);
  // With a number, as in index_1 and index_2, these more likely name a series of features.
  bool const numbered = std::any_of(name.begin(), name.end(), is_digit);
  return words.front() == "id" || is_one_of(words.back(), {"id", "ids", "uuid", "guid"}) ||
         starts_with(name, "Unnamed: 0") || whole == "indexlevel" || name == "level_0" ||
         (words.back() == "no" && ends_with(name, ".")) || // Without the stop it may be a gas.
         (!numbered && is_one_of(whole, {"index", "idx", "identifier", "name", "rowname",
                                         "rownames", "rownum", "rownumber", "rowindex"})) ||
         (ends_with(whole, "id") &&
          is_one_of(whole.substr(0, whole.size() - 2),
                    {"case", "cell", "customer", "doc", "item", "node", "obj", "object", "particle",
                     "passenger", "patient", "point", "record", "row", "sample", "subject",
                     "user"}));
}

bool names_a_label(std::string_view name) {
  return is_one_of(lower_case(name), {"label", "labels", "class", "target", "species", "category",
                                      "type", "group", "sample", "outcome", "response"});
}

bool names_a_latitude(std::string_view name) {
  return has_ending(name, {"lat", "lats", "latitude", "latitudes"}) ||
         has_one_of(name, {"dec", "decj", "dej", "declination"});
}

bool names_a_longitude(std::string_view name) {
  return has_ending(name, {"lon", "lons", "long", "lng", "longitude", "longitudes"}) ||
         has_one_of(name, {"ra", "raj", "ascension"});
}

bool names_positions(std::string_view name) {
  return has_one_of(name, {"coordinates", "coords", "pos", "position", "positions", "centre",
                           "centres", "center", "centers", "cm"}) &&
         !has_one_of(name, {"vel", "velocity", "velocities"});
}

bool marks_missing(std::string_view field) {
  return is_one_of(lower_case(unquoted(field)),
                   {"", "?", "-", "na", "n/a", "#n/a", "null", "none"});
}

} // namespace kith::io
