#pragma once

#include <kith/element.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

namespace kith::io {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Kith runs on little-endian hosts.");

/// How a file stores a number, or a string padded with zeros.
struct StoredType {
  /// NumPy's letters. It has none for bfloat16.
  enum Kind : char {
    real = 'f',
    bfloat = 'E',
    integer = 'i',
    natural = 'u',
    utf8 = 'S',
    utf32 = 'U'
  };

  Kind kind = real;
  int size = 4;
  bool big_endian = false;

  bool operator==(StoredType const& other) const {
    return kind == other.kind && size == other.size && big_endian == other.big_endian;
  }
  bool is_string() const { return kind == utf8 || kind == utf32; }
  bool is_real() const { return kind == real || kind == bfloat; }
  /// Whether convert() takes numbers of this size.
  bool supported() const {
    return size == 2 || size == 4 || size == 8 || (size == 1 && kind != real);
  }
};

/// The value at `bytes`, which need not be aligned.
template <class Value>
Value load(char const* bytes, bool big_endian = false) {
  char ordered[sizeof(Value)];
  if (big_endian) {
    std::reverse_copy(bytes, bytes + sizeof(Value), ordered);
  }
  Value value{};
  std::memcpy(&value, big_endian ? ordered : bytes, sizeof(Value));
  return value;
}

/// The narrowest element type that holds all values of `type`; for 64-bit integers, float64.
ElementType element_type(StoredType type);

/// The narrowest element type that holds all values of both.
ElementType common_type(ElementType first, ElementType second);

/// Whether values of this type are those of `to` as they stand.
bool is_stored_as(StoredType type, ElementType to);

/// Converts `count` values to element_type(from), float32 or float64. Stops at the first value
/// that would change, and returns how many came before it.
std::int64_t convert(char const* in, StoredType from, std::int64_t count, void* out,
                     ElementType to);

/// The error for the value at which convert() stopped.
[[noreturn]] void fail_as_inexact(std::string const& place, char const* in, StoredType type);

/// One value as the shortest text that gives it back.
std::string to_text(char const* in, StoredType type);

} // namespace kith::io
