#include "io/binary/stored_type.hpp"

#include "io/failure.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <limits>
#include <type_traits>

namespace kith::io {
namespace {

template <class Signed, class Function>
auto visit_integer(StoredType type, Function const& function) {
  return type.kind == StoredType::integer ? function(Signed{})
                                          : function(std::make_unsigned_t<Signed>{});
}

/// Calls `function` with a zero of the C++ type that `type` describes.
template <class Function>
auto visit_stored(StoredType type, Function const& function) {
  bool const real = type.kind == StoredType::real;
  switch (type.size) {
  case 1:
    return visit_integer<std::int8_t>(type, function);
  case 2:
    if (type.kind == StoredType::bfloat) {
      return function(BFloat16{});
    }
    return real ? function(Half{}) : visit_integer<std::int16_t>(type, function);
  case 4:
    return real ? function(float{}) : visit_integer<std::int32_t>(type, function);
  default:
    return real ? function(double{}) : visit_integer<std::int64_t>(type, function);
  }
}

template <class Value>
Value arithmetic(Value value) {
  return value;
}

float arithmetic(Half half) {
  int const exponent = (half.bits >> 10) & 31;
  auto const fraction = static_cast<float>(half.bits & 1023);
  float magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  }
  return half.bits >> 15 != 0 ? -magnitude : magnitude;
}

float arithmetic(BFloat16 value) {
  std::uint32_t const bits = std::uint32_t{value.bits} << 16U;
  return load<float>(reinterpret_cast<char const*>(&bits));
}

template <class From, class To>
std::int64_t convert_values(char const* in, bool big_endian, std::int64_t count, To* out) {
  for (std::int64_t i = 0; i < count; ++i, in += sizeof(From)) {
    auto const value = load<From>(in, big_endian);
    if constexpr (std::is_same_v<From, To>) {
      out[i] = value;
    } else {
      out[i] = static_cast<To>(arithmetic(value));
    }
    if constexpr (std::is_integral_v<From> && sizeof(From) == 8) {
      // The largest integer rounds up to a power of two, which cannot be converted back.
      if (out[i] >= static_cast<To>(std::numeric_limits<From>::max()) ||
          static_cast<From>(out[i]) != value) {
        return i;
      }
    }
  }
  return count;
}

std::string from_utf32(char const* in, StoredType type) {
  std::u32string text;
  for (int at = 0; at < type.size && load<char32_t>(in + at) != 0; at += 4) {
    auto const code = load<char32_t>(in + at, type.big_endian);
    text += code < 0xd800 || (code >= 0xe000 && code < 0x110000) ? code : U'\ufffd';
  }
  return std::filesystem::path(text).u8string(); // C++17's only conversion that is not deprecated.
}

} // namespace

ElementType element_type(StoredType type) {
  if (type.size == 1) {
    return type.kind == StoredType::integer ? ElementType::int8 : ElementType::uint8;
  }
  if (type.kind == StoredType::bfloat) {
    return ElementType::bfloat16;
  }
  int const bytes = type.kind == StoredType::real ? type.size : 2 * type.size;
  if (bytes == 2) {
    return ElementType::float16;
  }
  return bytes == 4 ? ElementType::float32 : ElementType::float64;
}

ElementType common_type(ElementType first, ElementType second) {
  bool const wide = first == ElementType::float64 || second == ElementType::float64;
  return first == second ? first : wide ? ElementType::float64 : ElementType::float32;
}

bool is_stored_as(StoredType type, ElementType to) {
  return element_type(type) == to && (type.size == 1 || (type.is_real() && !type.big_endian));
}

void fail_as_inexact(std::string const& place, char const* in, StoredType type) {
  fail(place,
       "the integer {} has no exact float64 value. Convert the data to float64 yourself, if "
       "rounding does no harm.",
       to_text(in, type));
}

std::int64_t convert(char const* in, StoredType from, std::int64_t count, void* out,
                     ElementType to) {
  if (is_stored_as(from, to)) {
    std::memcpy(out, in, static_cast<std::size_t>(count * from.size));
    return count;
  }
  return visit_stored(from, [&](auto zero) {
    using From = decltype(zero);
    if (to == ElementType::float64) {
      return convert_values<From>(in, from.big_endian, count, static_cast<double*>(out));
    }
    if (to == ElementType::float32) {
      return convert_values<From>(in, from.big_endian, count, static_cast<float*>(out));
    }
    return convert_values<From>(in, from.big_endian, count, static_cast<From*>(out));
  });
}

std::string to_text(char const* in, StoredType type) {
  if (type.is_string()) {
    return type.kind == StoredType::utf32 ? from_utf32(in, type)
                                          : std::string(in, std::find(in, in + type.size, '\0'));
  }
  return visit_stored(type, [&](auto zero) {
    return fmt::to_string(+arithmetic(load<decltype(zero)>(in, type.big_endian)));
  });
}

} // namespace kith::io
