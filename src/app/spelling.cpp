#include "app/spelling.hpp"

#include "io/text/fields.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>

namespace kith::app {
namespace {

/// In UTF-8, from Windows-1252: Latin-1 with 32 other characters in the place of control codes.
std::string from_latin_1(std::string const& text) {
  constexpr std::u16string_view from_0x80 =
      u"\u20ac\x81\u201a\u0192\u201e\u2026\u2020\u2021\u02c6\u2030\u0160\u2039\u0152\x8d\u017d\x8f"
      u"\x90\u2018\u2019\u201c\u201d\u2022\u2013\u2014\u02dc\u2122\u0161\u203a\u0153\x9d\u017e"
      u"\u0178";
  static_assert(from_0x80.size() == 32);
  std::string converted;
  for (char const letter : text) {
    auto const byte = static_cast<unsigned char>(letter);
    std::array<utf8proc_uint8_t, 4> bytes{};
    auto const count = utf8proc_encode_char(
        byte >= 0x80 && byte < 0xa0 ? from_0x80[byte - 0x80U] : byte, bytes.data());
    converted.append(bytes.begin(), bytes.begin() + count);
  }
  return converted;
}

/// Text that is not UTF-8 is taken for Latin-1, which keeps different texts apart whatever they
/// are.
std::string mapped(std::string const& text, utf8proc_uint8_t* (*map)(utf8proc_uint8_t const*)) {
  auto const attempt = [&](std::string const& utf8) {
    return std::unique_ptr<utf8proc_uint8_t, void (*)(void*)>(
        map(reinterpret_cast<utf8proc_uint8_t const*>(utf8.c_str())), std::free);
  };
  auto result = attempt(text);
  if (!result) {
    result = attempt(from_latin_1(text));
  }
  return result ? reinterpret_cast<char const*>(result.get()) : text;
}

/// Without a fraction that is all zeros.
std::string_view whole_part(std::string_view text) {
  std::size_t const last = text.find_last_not_of('0');
  return last != std::string::npos && last > 0 && text[last] == '.' ? text.substr(0, last) : text;
}

std::string shortest_text(long double value) {
  return std::floor(value) == value && std::fabs(value) < 0x1p63L
             ? fmt::to_string(static_cast<std::int64_t>(value))
             : fmt::to_string(static_cast<double>(value));
}

} // namespace

std::optional<long double> value_of(std::string const& text) {
  std::string_view const digits = whole_part(text);
  bool const negative = io::starts_with(digits, "-");
  if (auto const whole = io::to_count(digits.substr(negative ? 1 : 0))) {
    return static_cast<long double>(negative ? -*whole : *whole);
  }
  bool const longer = digits.find_first_not_of("-0123456789") == std::string::npos;
  std::optional<double> const value = longer ? std::nullopt : io::to_number(text);
  return value && std::isfinite(*value) ? std::optional<long double>(*value) : std::nullopt;
}

std::string standard_spelling(std::string const& text, bool numbers) {
  auto const value = numbers ? value_of(text) : std::nullopt;
  if (!value) {
    return mapped(text, utf8proc_NFC);
  }
  // Programs give an exponent a sign or a point. Without either, 1E5 is more likely a code.
  bool const scientific = text.find_first_of("eE") != std::string::npos &&
                          text.find_first_of(".+-", 1) != std::string::npos;
  std::string_view const plain = whole_part(text);
  return scientific || plain == "-0" ? shortest_text(*value) : std::string(plain);
}

std::string loose_spelling(std::string const& text) {
  if (auto const value = value_of(text)) {
    return shortest_text(*value);
  }
  std::string const folded = mapped(text, utf8proc_NFKC_Casefold);
  return std::string(io::trimmed(folded.substr(0, folded.find_last_not_of(". ") + 1)));
}

} // namespace kith::app
