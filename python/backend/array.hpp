#pragma once

// The headers that bindings/ includes are free of Kokkos, so that no GPU compiler sees nanobind.

#include <cstdint>
#include <memory>
#include <vector>

namespace kith::python {

/// DLPack's numbers.
enum class DeviceType { cpu = 1, cuda = 2, rocm = 10 };
enum class TypeCode : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  real = 2,
  bfloat = 4
};

struct Device {
  DeviceType type = DeviceType::cpu;
  int id = 0;
};

/// A matrix, or a vector as one column, with a hold on whatever keeps its memory alive.
struct Array {
  void const* data = nullptr;
  TypeCode code = TypeCode::real;
  std::uint8_t bits = 0;
  bool is_vector = false;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t row_stride = 1; ///< In elements.
  std::int64_t column_stride = 1;
  Device device{};
  std::shared_ptr<void> owner{};

  bool is_float64() const { return code == TypeCode::real && bits == 64; }
};

using Arrays = std::vector<Array>;

/// Throws unless Kith stores coordinates of the array's type.
void check_points(Array const& array);

/// The array itself if it is in host memory, or else a copy there.
Array to_host(Array const& array);

} // namespace kith::python
