#pragma once

#include <kith/points.hpp>

#include <cmath>
#include <cstdint>

namespace kith::benchmark {

using Range = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>>;

/// Contiguous rows on the device, with the element type chosen at run time.
struct DevicePoints {
  ElementType type;
  std::int64_t rows;
  std::int64_t columns;
  Kokkos::View<char*, MemorySpace> bytes;

  DevicePoints(ElementType element, std::int64_t count, std::int64_t dimension)
      : type(element), rows(count), columns(dimension),
        bytes(Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Benchmark::points"),
              static_cast<std::size_t>(count * dimension) * size_of(element)) {}

  Points points() const {
    Points result(bytes.data(), type, rows, columns);
    result.on_device = true;
    return result;
  }

  KOKKOS_INLINE_FUNCTION double load(std::int64_t i) const {
    switch (type) {
    case ElementType::float32:
      return as<float>()[i];
    case ElementType::float64:
      return as<double>()[i];
    case ElementType::int8:
      return as<std::int8_t>()[i];
    case ElementType::uint8:
      return as<std::uint8_t>()[i];
    default:
      return from_half(as<std::uint16_t>()[i]);
    }
  }

  /// Narrow types saturate. Bytes hold 32 times the value, so that N(0, 1) fills their range.
  KOKKOS_INLINE_FUNCTION void store(std::int64_t i, float value) const {
    float const level = fminf(fmaxf(rintf(32 * value), -128), 127);
    switch (type) {
    case ElementType::float32:
      as<float>()[i] = value;
      break;
    case ElementType::float64:
      as<double>()[i] = value;
      break;
    case ElementType::int8:
      as<std::int8_t>()[i] = static_cast<std::int8_t>(level);
      break;
    case ElementType::uint8:
      as<std::uint8_t>()[i] = static_cast<std::uint8_t>(level + 128);
      break;
    default:
      as<std::uint16_t>()[i] = to_half(value);
    }
  }

private:
  template <class T>
  KOKKOS_INLINE_FUNCTION T* as() const {
    return reinterpret_cast<T*>(bytes.data());
  }

  // The data needs neither subnormal halves nor correct rounding.
  KOKKOS_INLINE_FUNCTION static std::uint16_t to_half(float value) {
    int exponent = 0;
    float const fraction = frexpf(fminf(fmaxf(fabsf(value), 0x1p-14F), 65504), &exponent);
    return static_cast<std::uint16_t>((value < 0 ? 0x8000 : 0) + (exponent + 13) * 1024 +
                                      static_cast<int>(fraction * 2048));
  }

  KOKKOS_INLINE_FUNCTION static float from_half(int bits) {
    float const magnitude =
        ldexpf(static_cast<float>(1024 + (bits & 1023)), (bits >> 10 & 31) - 25);
    return bits >= 0x8000 ? -magnitude : magnitude;
  }
};

} // namespace kith::benchmark
