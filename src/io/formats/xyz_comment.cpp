#include "io/formats/xyz_comment.hpp"

#include "io/text/fields.hpp"

#include <array>
#include <cmath>
#include <utility>

namespace kith::io {
namespace {

/// Removes a word, a quoted text or a bracketed list from the start of `rest`.
std::string_view take_item(std::string_view& rest, std::string_view stops) {
  char const first = rest.empty() ? ' ' : rest.front();
  bool const quoted = first == '"' || (first == '\'' && rest.find(first, 1) != std::string::npos);
  std::size_t end = 0;
  if (quoted) {
    for (end = 1; end < rest.size() && rest[end] != first;) {
      end += rest[end] == '\\' ? 2 : 1;
    }
  } else if (first == '[' || first == '{') {
    for (int depth = 0; end < rest.size() && (end == 0 || depth > 0); ++end) {
      depth += rest[end] == first ? 1 : rest[end] == (first == '[' ? ']' : '}') ? -1 : 0;
    }
  } else {
    end = rest.find_first_of(stops);
  }
  end = std::min(end, rest.size());
  std::string_view const item = rest.substr(0, end).substr(quoted ? 1 : 0);
  rest = trimmed(rest.substr(std::min(end + (quoted ? 1 : 0), rest.size())));
  return item;
}

/// The entries of a list or a matrix, in lower case; none without the key.
std::vector<std::string> entries(XyzKeys const& keys, std::string const& key) {
  auto const found = keys.find(key);
  std::string text = found == keys.end() ? "" : lower_case(found->second);
  std::replace_if(
      text.begin(), text.end(),
      [](char c) { return std::string_view("[]{},").find(c) != std::string_view::npos; }, ' ');
  Fields const fields = split(text);
  return {fields.begin(), fields.end()};
}

/// Which lattice vectors are periodic, unless the flags are damaged.
std::optional<std::array<bool, 3>> periodic_vectors(std::vector<std::string> const& flags) {
  if (flags.size() != 1 && flags.size() != 3) {
    return std::nullopt;
  }
  std::array<bool, 3> periodic{};
  for (std::size_t i = 0; i < 3; ++i) {
    std::string const& flag = flags[i % flags.size()];
    periodic[i] = flag == "t" || flag == "true" || flag == "1";
    if (!periodic[i] && flag != "f" && flag != "false" && flag != "0") {
      return std::nullopt;
    }
  }
  return periodic;
}

/// Nine numbers, or none.
std::vector<double> lattice_of(std::vector<std::string> const& texts) {
  std::vector<double> numbers;
  for (std::string const& text : texts) {
    auto const number = to_number(text);
    if (!number || !std::isfinite(*number)) {
      return {};
    }
    numbers.push_back(*number);
  }
  if (numbers.size() == 3) {
    return {numbers[0], 0, 0, 0, numbers[1], 0, 0, 0, numbers[2]};
  }
  return numbers.size() == 9 ? numbers : std::vector<double>();
}

} // namespace

XyzKeys xyz_keys(std::string_view comment) {
  XyzKeys keys;
  for (std::string_view rest = trimmed(comment); !rest.empty();) {
    std::string_view const key = take_item(rest, " \t=");
    if (starts_with(rest, "=")) {
      rest = trimmed(rest.substr(1));
      keys.emplace(lower_case(key), take_item(rest, " \t"));
    }
  }
  return keys;
}

Box xyz_box(XyzKeys const& keys) {
  std::vector<std::string> texts;
  for (char const* const key : {"lattice", "cell", "box"}) {
    // A free comment may say lattice=fcc, or give a lattice constant.
    if (texts.size() < 3) {
      texts = entries(keys, key);
    }
  }
  std::vector<std::string> const flags = entries(keys, "pbc");
  if (texts.size() < 3 && flags.empty()) {
    return {};
  }
  auto const periodic = flags.empty() ? std::array{true, true, true} : periodic_vectors(flags);
  std::vector<double> const lattice = lattice_of(texts);
  if (periodic == std::array{false, false, false} ||
      (flags.empty() && lattice == std::vector<double>(9))) {
    return {Box::open};
  }
  if (!periodic || lattice.empty()) {
    return {Box::unknown};
  }

  Box box{flags.empty() ? Box::undecided : Box::periodic, {}, {0, 0, 0}, lattice};
  bool rectangular = true;
  for (std::size_t vector = 0; vector < 3; ++vector) {
    if (!(*periodic)[vector]) {
      std::fill_n(&box.lattice[3 * vector], 3, 0);
      continue;
    }
    std::array<double, 3> lengths{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      lengths[axis] = std::fabs(lattice[3 * vector + axis]);
    }
    auto const axis = to_size(std::max_element(lengths.begin(), lengths.end()) - lengths.begin());
    double const side = std::exchange(lengths[axis], 0);
    if (side == 0) {
      return {Box::unknown};
    }
    // A right angle leaves the side times the rounding error of cos(90 degrees).
    if (lengths[0] + lengths[1] + lengths[2] > 0x1p-51 * side || box.sides[axis] != 0) {
      rectangular = false;
    }
    box.sides[axis] = side;
  }
  box.sides.resize(rectangular ? 3 : 0);
  return box;
}

} // namespace kith::io
