#include "backend/array.hpp"

#include "base/narrow.hpp"
#include "bindings/bindings.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <array>
#include <optional>

namespace kith::python {
namespace {

using Tensor = nb::ndarray<nb::ro>;
using Sizes = std::pair<std::int64_t, std::int64_t>;

/// The Python side has checked the device, and ordered its producer's work before Kith's stream.
Array array_from(Tensor const& tensor, DeviceType device) {
  if (tensor.ndim() < 1 || tensor.ndim() > 2 || tensor.dtype().lanes != 1) {
    throw Error("an array has " + std::to_string(tensor.ndim()) + " dimensions, not 1 or 2.");
  }
  Array array{tensor.data(), TypeCode{tensor.dtype().code}, tensor.dtype().bits,
              tensor.ndim() == 1};
  array.rows = narrow<std::int64_t>(tensor.shape(0));
  array.row_stride = tensor.stride(0);
  if (!array.is_vector) {
    array.columns = narrow<std::int64_t>(tensor.shape(1));
    array.column_stride = tensor.stride(1);
  }
  if (device != DeviceType::cpu) {
    array.device = {device, tensor.device_id()};
  }
  array.owner = std::make_shared<Tensor>(tensor);
  return array;
}

/// With `first`, the rows of a matrix become two dimensions of those sizes.
template <class... Framework>
nb::ndarray<Framework...> tensor_of(Array const& array, std::optional<Sizes> first = {}) {
  nb::capsule const owner(new std::shared_ptr<void>(array.owner), [](void* held) noexcept {
    delete static_cast<std::shared_ptr<void>*>(held);
  });
  auto const [outer, rows] = first.value_or(Sizes{1, array.rows});
  std::array const shape{narrow<std::size_t>(outer), narrow<std::size_t>(rows),
                         narrow<std::size_t>(array.columns)};
  std::array const strides{rows * array.row_stride, array.row_stride, array.column_stride};
  std::size_t const skipped = first ? 0 : 1;
  return nb::ndarray<Framework...>(
      const_cast<void*>(array.data), (array.is_vector ? 2 : 3) - skipped, shape.data() + skipped,
      owner, strides.data() + skipped,
      nb::dlpack::dtype{static_cast<std::uint8_t>(array.code), array.bits, 1},
      static_cast<int>(array.device.type), array.device.id);
}

Array host_array(Array const& array) {
  if (array.device.type == DeviceType::cpu) {
    return array;
  }
  WithoutGil const unlocked;
  return to_host(array);
}

Array taken_as(Array array, TypeCode code) {
  array.code = code;
  return array;
}

std::pair<int, int> device_of(Array const& array) {
  return {static_cast<int>(array.device.type), array.device.id};
}

/// The shifts of the k nearest. Not every library that takes them can reshape them.
struct Triples {
  Array matrix;
  Sizes neighbours;
};

} // namespace

void bind_array(nb::module_& module) {
  nb::class_<Triples>(module, "Triples")
      .def("numpy",
           [](Triples const& self) {
             return tensor_of<nb::numpy>(host_array(self.matrix), self.neighbours);
           })
      .def("__dlpack__", [](Triples const& self,
                            nb::kwargs const&) { return tensor_of(self.matrix, self.neighbours); })
      .def("__dlpack_device__", [](Triples const& self) { return device_of(self.matrix); });
  nb::class_<Array>(module, "Array")
      .def("__init__",
           [](Array* self, Tensor const& tensor, int device_type) {
             new (self) Array(array_from(tensor, DeviceType{device_type}));
           })
      .def_ro("rows", &Array::rows)
      .def_ro("columns", &Array::columns)
      .def_ro("is_vector", &Array::is_vector)
      .def_prop_ro("is_float64", &Array::is_float64)
      .def_prop_ro("is_bfloat16", [](Array const& array) { return array.code == TypeCode::bfloat; })
      // NumPy has no bfloat16, so such an array passes through it as uint16.
      .def("as_bfloat16", [](Array const& array) { return taken_as(array, TypeCode::bfloat); })
      .def("as_bits",
           [](Array const& array) { return taken_as(array, TypeCode::unsigned_integer); })
      .def("for_each_of",
           [](Array const& array, Array const& indices) {
             return Triples{array, {indices.rows, indices.columns}};
           })
      .def("check_points", &check_points)
      .def("numpy", [](Array const& array) { return tensor_of<nb::numpy>(host_array(array)); })
      // Kith's work is complete before Python sees an array, so any stream may read it at once.
      .def("__dlpack__", [](Array const& array, nb::kwargs const&) { return tensor_of(array); })
      .def("__dlpack_device__", &device_of);
}

} // namespace kith::python
