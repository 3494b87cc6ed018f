#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kith {

/// An IEEE binary16 value, as stored. Kokkos has no such type on the host before version 4.
struct Half {
  std::uint16_t bits;
};

/// The upper half of a float32's bits, as stored.
struct BFloat16 {
  std::uint16_t bits;
};

/// The types in which coordinates are stored.
enum class ElementType { float16, float32, float64, int8, uint8, bfloat16 };

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
decltype(auto) visit(ElementType type, Function&& function) {
  switch (type) {
  case ElementType::float16:
    return function(Half{});
  case ElementType::bfloat16:
    return function(BFloat16{});
  case ElementType::float32:
    return function(float{});
  case ElementType::int8:
    return function(std::int8_t{});
  case ElementType::uint8:
    return function(std::uint8_t{});
  case ElementType::float64:
    break;
  }
  return function(double{});
}

inline std::size_t size_of(ElementType type) {
  return visit(type, [](auto element) { return sizeof(element); });
}

inline std::string_view name_of(ElementType type) {
  constexpr std::string_view names[] = {"float16", "float32", "float64",
                                        "int8",    "uint8",   "bfloat16"};
  return names[static_cast<std::size_t>(type)];
}

} // namespace kith
