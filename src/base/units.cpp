#include "base/units.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <string_view>

namespace kith {

std::optional<std::int64_t> parse_size(std::string const& text) {
  char* end = nullptr;
  double bytes = std::strtod(text.c_str(), &end);
  std::string unit;
  for (char const letter : std::string_view(end)) {
    if (letter != ' ') {
      unit += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  if (!unit.empty() && unit != "b") {
    std::size_t const power = std::string_view("kmgt").find(unit.front());
    std::string const rest = unit.substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
      return std::nullopt;
    }
    bytes *= std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
  }
  return bytes >= 1 && bytes < 1e18 ? std::optional<std::int64_t>(std::llround(bytes))
                                    : std::nullopt;
}

std::string size_text(std::int64_t bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t dropped = 0;
  for (; bytes > 999; ++dropped) {
    bytes = (bytes + 9) / 10;
  }
  std::size_t const unit = (dropped + 2) / 3;
  double const divisor = std::pow(10.0, static_cast<double>(3 * unit - dropped));
  return fmt::format("{:g}{}", static_cast<double>(bytes) / divisor, units.at(unit));
}

std::string duration_text(double seconds) {
  auto const whole = std::llround(seconds);
  if (whole < 60) {
    return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 0);
  }
  return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

} // namespace kith
