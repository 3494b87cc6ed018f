#include "backend/views.hpp"

#include "base/transfer.hpp"

namespace kith::python {
namespace {

/// The array as points whose elements are as wide, which is all that a copy needs.
Points bits_of(Array const& array) {
  ElementType const type = array.bits == 8    ? ElementType::uint8
                           : array.bits == 16 ? ElementType::float16
                           : array.bits == 32 ? ElementType::float32
                                              : ElementType::float64;
  if (8 * size_of(type) != array.bits) {
    throw Error("an array has elements of " + std::to_string(array.bits) + " bits.");
  }
  Points points(array.data, type, array.rows, array.columns);
  points.row_stride = array.row_stride;
  points.column_stride = array.column_stride;
  points.on_device = array.device.type == device_type();
  return points;
}

} // namespace

Points points_of(Array const& array) {
  Points points = bits_of(array);
  if (array.code == TypeCode::signed_integer && array.bits == 8) {
    points.type = ElementType::int8;
  } else if (array.code == TypeCode::bfloat && array.bits == 16) {
    points.type = ElementType::bfloat16;
  } else if (array.code != (array.bits == 8 ? TypeCode::unsigned_integer : TypeCode::real)) {
    throw Error("a tensor of this type is not converted. Make it bfloat16, float16, float32, "
                "float64, int8 or uint8.");
  }
  return points;
}

void check_points(Array const& array) {
  points_of(array);
}

Array device_copy(Array const& array) {
  ExecutionSpace const space;
  Points const points = bits_of(array);
  auto const bytes = uninitialised<Vector<char>>(space, "Kith::Python::array", bytes_of(points));
  Array copy = array;
  copy.data = copy_to_device(space, points, bytes.data()).data;
  space.fence();
  copy.row_stride = copy.columns;
  copy.column_stride = 1;
  copy.device = start().device;
  copy.owner = shared_handle(bytes);
  return copy;
}

Array on_device(Array const& array) {
  Points const points = bits_of(array);
  return points.on_device && is_contiguous(points) ? array : device_copy(array);
}

Array to_host(Array const& array) {
  if (array.device.type == DeviceType::cpu) {
    return array;
  }
  Array copy;
  in_turn([&] {
    ExecutionSpace const space;
    copy = on_device(array);
    auto const size = narrow<std::size_t>(bytes_of(bits_of(copy)));
    std::shared_ptr<char[]> const bytes(new char[size]);
    Kokkos::deep_copy(space, Kokkos::View<char*, Kokkos::HostSpace>(bytes.get(), size),
                      Vector<char const>(static_cast<char const*>(copy.data), size));
    space.fence();
    copy.data = bytes.get();
    copy.row_stride = copy.columns;
    copy.column_stride = 1;
    copy.device = {};
    copy.owner = bytes;
  });
  return copy;
}

} // namespace kith::python
