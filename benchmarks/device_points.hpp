#pragma once

#include "base/half.hpp"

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
    case ElementType::bfloat16:
      return widen(as<BFloat16>()[i]);
    default:
      return widen(as<Half>()[i]);
    }
  }

  /// Rounds to the element type. A value for a byte must be in its range.
  KOKKOS_INLINE_FUNCTION void store(std::int64_t i, double value) const {
    switch (type) {
    case ElementType::float32:
      as<float>()[i] = static_cast<float>(value);
      break;
    case ElementType::float64:
      as<double>()[i] = value;
      break;
    case ElementType::int8:
      as<std::int8_t>()[i] = static_cast<std::int8_t>(value);
      break;
    case ElementType::uint8:
      as<std::uint8_t>()[i] = static_cast<std::uint8_t>(value);
      break;
    default:
      as<Half>()[i] = to_half(static_cast<float>(value));
    }
  }

private:
  template <class T>
  KOKKOS_INLINE_FUNCTION T* as() const {
    return reinterpret_cast<T*>(bytes.data());
  }
};

} // namespace kith::benchmark
