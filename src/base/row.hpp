#pragma once

#include "base/half.hpp"

#include <cfloat>
#include <cstdint>

namespace kith {

/// Coordinates are handled this many at a time. It is also the number of partial sums in a key.
inline constexpr int lanes = 8;

/// Values that move to and from memory in as few accesses as possible.
template <class T>
struct alignas(lanes * sizeof(T) < 16 ? lanes * sizeof(T) : 16) Pack {
  T value[lanes];
};

KOKKOS_INLINE_FUNCTION bool is_finite(double value) {
  return ::fabs(value) <= DBL_MAX;
}

/// Converts the values of a pack as static_cast would. On the host that is written as a vector
/// operation, since compilers do not find it between types of different sizes.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION Pack<To> convert(From const* values) {
  Pack<To> result;
#if defined(__GNUC__) && !defined(__CUDACC__) && !defined(__HIP__)
  if constexpr (std::is_arithmetic_v<From>) {
    // Bytes go through 32 bits, for which there are instructions.
    using Middle = std::conditional_t<sizeof(From) == 1 || sizeof(To) == 1, std::int32_t, To>;
    using FromVector [[gnu::vector_size(sizeof(Pack<From>))]] = From;
    using MiddleVector [[gnu::vector_size(sizeof(Pack<Middle>))]] = Middle;
    using ToVector [[gnu::vector_size(sizeof(Pack<To>))]] = To;
    FromVector from;
    __builtin_memcpy(&from, values, sizeof from);
    auto const to = __builtin_convertvector(__builtin_convertvector(from, MiddleVector), ToVector);
    __builtin_memcpy(result.value, &to, sizeof to);
    return result;
  }
#endif
  for (int lane = 0; lane < lanes; ++lane) {
    if constexpr (!std::is_arithmetic_v<From>) {
      result.value[lane] = static_cast<To>(widen(values[lane]));
    } else {
      result.value[lane] = static_cast<To>(values[lane]);
    }
  }
  return result;
}

/// Calls `function` with `data` as a pointer to the type that `type` names.
template <class Function>
KOKKOS_FORCEINLINE_FUNCTION auto with_elements(void const* data, ElementType type,
                                               Function const& function) {
  switch (type) {
  case ElementType::float16:
    return function(static_cast<Half const*>(data));
  case ElementType::bfloat16:
    return function(static_cast<BFloat16 const*>(data));
  case ElementType::float32:
    return function(static_cast<float const*>(data));
  case ElementType::int8:
    return function(static_cast<std::int8_t const*>(data));
  case ElementType::uint8:
    return function(static_cast<std::uint8_t const*>(data));
  case ElementType::float64:
    break;
  }
  return function(static_cast<double const*>(data));
}

/// One point's coordinates, contiguous. The element type is a value and not a template parameter,
/// so that a kernel is compiled once and not for each type.
struct Row {
  void const* data;
  ElementType type;
  std::int64_t size;

  KOKKOS_INLINE_FUNCTION double operator[](std::int64_t column) const {
    return with_elements(data, type, [&](auto const* values) { return widen(values[column]); });
  }

  /// The coordinates from `first` on. Zeros follow the last.
  template <class Real = double>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real> pack(std::int64_t first) const {
    return with_elements(data, type, [&](auto const* values) {
      return this->template pack_of<Real>(values, first);
    });
  }

  /// The same, if the elements are known to be these.
  template <class Real, class T>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real> pack_of(T const* values, std::int64_t first) const {
    return first + lanes <= size ? load<Real>(values + first)
                                 : load_part<Real>(values + first, size - first);
  }

  /// Calls `function(first, pack(first))` for each pack in order, or for each `step`-th from the
  /// pack `start` on. `Fast` adds a loop for float32, which pays if the function is short.
  template <bool Fast = true, class Real = double, class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pack(Function const& function, std::int64_t start = 0,
                                                 std::int64_t step = 1) const {
    std::int64_t first = start * lanes;
    if constexpr (Fast) {
      auto const* const values = static_cast<float const*>(data);
      if (type == ElementType::float32 && (!on_gpu || is_aligned(values))) {
        KITH_UNROLL_LOADS
        for (; first + lanes <= size; first += step * lanes) {
          function(first, load<Real, true>(values + first));
        }
      }
    }
    for (; first < size; first += step * lanes) {
      function(first, pack<Real>(first));
    }
  }

private:
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static bool is_aligned(T const* values) {
    return reinterpret_cast<std::uintptr_t>(values) % alignof(Pack<T>) == 0;
  }

  /// A CPU does this with one masked load.
  template <class Real, class T>
  KOKKOS_FORCEINLINE_FUNCTION static Pack<Real> load_part(T const* values, std::int64_t count) {
    Pack<T> part;
    KITH_LANES
    for (int lane = 0; lane < lanes; ++lane) {
      part.value[lane] = lane < static_cast<int>(count) ? values[lane] : T{};
    }
    return convert<Real>(part.value);
  }

  template <class Real, bool Aligned = false, class T>
  KOKKOS_FORCEINLINE_FUNCTION static Pack<Real> load(T const* values) {
    if (on_gpu && (Aligned || is_aligned(values))) {
      Pack<T> const stored = *reinterpret_cast<Pack<T> const*>(values);
      return convert<Real>(stored.value);
    }
    return convert<Real>(values);
  }
};

/// How many rows before its use a CPU asks for one.
inline constexpr std::int64_t rows_ahead = 8;

/// Asks a CPU for the start of a row that it could not foresee needing.
KOKKOS_INLINE_FUNCTION void prefetch([[maybe_unused]] Row const& row) {
#ifndef KITH_COMPILING_FOR_GPU
  with_elements(row.data, row.type, [&](auto const* values) {
    constexpr std::int64_t line = 64 / sizeof *values;
    for (std::int64_t i = 0; i < row.size && i < 16 * line; i += line) {
      __builtin_prefetch(values + i, 0, 2);
    }
    __builtin_prefetch(values + row.size - 1, 0, 2);
    asm volatile(""); // Or GCC finds that the function has no effect, and drops the call.
  });
#endif
}

/// Asks a GPU for a row that is soon needed. `threads` make the call, and this is number `rank`.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] void const* row,
                                          [[maybe_unused]] std::int64_t bytes,
                                          [[maybe_unused]] int rank, [[maybe_unused]] int threads) {
#ifdef __CUDA_ARCH__
  KITH_NO_UNROLL
  for (int first = 128 * rank; first < bytes; first += 128 * threads) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<char const*>(row) + first));
  }
#endif
}

/// Asks a CPU for a row piece by piece, while it reads another. Asked for at once, a long row would
/// stall it.
class NextRow {
public:
  NextRow() = default;
  KOKKOS_FUNCTION explicit NextRow(Row const& row)
      : start_(static_cast<char const*>(row.data)),
        element_bytes_(with_elements(row.data, row.type,
                                     [](auto const* values) { return int{sizeof *values}; })) {}

  KOKKOS_FORCEINLINE_FUNCTION void ask_for([[maybe_unused]] std::int64_t column) const {
#ifndef KITH_COMPILING_FOR_GPU
    __builtin_prefetch(start_ + column * element_bytes_);
#endif
  }

private:
  [[maybe_unused]] char const* start_ = nullptr;
  [[maybe_unused]] std::int64_t element_bytes_ = 0;
};

/// A row of points whose columns are adjacent.
KOKKOS_INLINE_FUNCTION Row row_of(Points const& points, std::int64_t row) {
  return {with_elements(
              points.data, points.type,
              [&](auto const* values) -> void const* { return values + row * points.row_stride; }),
          points.type, points.columns};
}

/// A coordinate of points with any strides.
KOKKOS_INLINE_FUNCTION double coordinate_of(Points const& points, std::int64_t row,
                                            std::int64_t column) {
  return row_of(points, row)[column * points.column_stride];
}

} // namespace kith
