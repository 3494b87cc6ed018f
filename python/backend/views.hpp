#pragma once

// Between Array and Kokkos. All but points_of() is called in a turn.

#include "backend/runtime.hpp"
#include "base/narrow.hpp"
#include "base/transfer.hpp"

#include <type_traits>

namespace kith::python {

/// Throws as check_points() does.
Points points_of(Array const& array);

/// A copy in contiguous rows on the device.
Array device_copy(Array const& array);

/// The same, or the array itself if it is that already.
Array on_device(Array const& array);

template <class T>
inline constexpr TypeCode code_of =
    std::is_floating_point_v<T> ? TypeCode::real : TypeCode::signed_integer;

template <class Data, class... Properties>
Array array_of(Kokkos::View<Data, Properties...> const& view) {
  using View = Kokkos::View<Data, Properties...>;
  using T = typename View::value_type;
  Array array{view.data(), code_of<T>, 8 * sizeof(T), static_cast<int>(View::rank) == 1};
  array.rows = narrow<std::int64_t>(view.extent(0));
  array.row_stride = array.columns = array.is_vector ? 1 : narrow<std::int64_t>(view.extent(1));
  array.device = start().device;
  array.owner = shared_handle(view);
  return array;
}

/// The elements of an array that on_device() gave.
template <class T>
T* data_of(Array const& array) {
  if (array.code != code_of<T> || array.bits != 8 * sizeof(T)) {
    throw Error("an array has the wrong type. Indices and labels are int64, targets float64, and "
                "distances float32 or float64.");
  }
  return static_cast<T*>(const_cast<void*>(array.data));
}

template <class T>
Matrix<T> matrix_of(Array const& array) {
  return Matrix<T>(data_of<T>(array), narrow<std::size_t>(array.rows),
                   narrow<std::size_t>(array.columns));
}

template <class T>
Vector<T> vector_of(Array const& array) {
  return Vector<T>(data_of<T>(array), narrow<std::size_t>(array.rows * array.columns));
}

} // namespace kith::python
