#pragma once

#include <kith/element.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

namespace kith {

using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using MemorySpace = ExecutionSpace::memory_space;

/// Rows on the device, one after another.
template <class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutRight, MemorySpace>;

template <class T>
constexpr ElementType element_type_of() {
  if constexpr (std::is_same_v<T, float>) {
    return ElementType::float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return ElementType::float64;
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    return ElementType::int8;
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    return ElementType::uint8;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return ElementType::bfloat16;
  } else {
    static_assert(
        std::is_same_v<T, Half> || std::is_same_v<T, Kokkos::Experimental::half_t>,
        "Kith takes float, double, kith::Half, half_t, kith::BFloat16, int8_t and uint8_t");
    return ElementType::float16;
  }
}

/// Points as rows of an array that someone else owns. Any rank-2 Kokkos view converts to it.
struct Points {
  void const* data = nullptr;
  ElementType type = ElementType::float32;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = 0;    ///< In elements.
  std::int64_t column_stride = 1; ///< In elements.
  bool on_device = false;         ///< Whether ExecutionSpace can read `data`.

  Points() = default;

  /// Contiguous rows in host memory.
  Points(void const* host_data, ElementType element, std::int64_t count, std::int64_t dimension)
      : data(host_data), type(element), rows(count), columns(dimension), row_stride(dimension),
        on_device(Kokkos::SpaceAccessibility<ExecutionSpace, Kokkos::HostSpace>::accessible) {}

  template <class Data, class... Properties>
  Points(Kokkos::View<Data, Properties...> const& view) // NOLINT(google-explicit-constructor)
      : data(view.data()), rows(static_cast<std::int64_t>(view.extent(0))),
        columns(static_cast<std::int64_t>(view.extent(1))),
        row_stride(static_cast<std::int64_t>(view.stride(0))),
        column_stride(static_cast<std::int64_t>(view.stride(1))) {
    using View = Kokkos::View<Data, Properties...>;
    static_assert(static_cast<int>(View::rank) == 2, "Points are the rows of a rank-2 view");
    type = element_type_of<typename View::non_const_value_type>();
    on_device = Kokkos::SpaceAccessibility<ExecutionSpace, typename View::memory_space>::accessible;
  }

  /// `count` rows, from row `first` on.
  Points slice(std::int64_t first, std::int64_t count) const {
    Points part = *this;
    part.data = static_cast<char const*>(data) +
                first * row_stride * static_cast<std::int64_t>(size_of(type));
    part.rows = count;
    return part;
  }
};

} // namespace kith
