#pragma once

// An encoder writes one prepared row. It takes the coordinates from `packs`, a function that calls
// its argument with (first column, pack) for each pack of the row that a lane of the subgroup owns,
// and that it may call twice. Only a pack's owner writes to it.

#include "filters/bounds.hpp"
#include "scan/subgroup.hpp"

#if defined(__SSE2__) && !defined(__CUDACC__) && !defined(__HIP__)
#include <emmintrin.h>
#define KITH_PACKS_BYTES
#endif

namespace kith {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Pack<Real> centred(Pack<Real> pack, Pack<Real> const centre,
                                               Real scale) {
  KITH_LANES
  for (int lane = 0; lane < lanes; ++lane) {
    pack.value[lane] = (pack.value[lane] - centre.value[lane]) * scale;
  }
  return pack;
}

/// A bias that is still no less than `bias` once it has been rounded to 24 bits.
KOKKOS_INLINE_FUNCTION double raised(double bias) {
  return bias + ::fabs(bias) * 0x1p-23 + 0x1p-28;
}

/// The sums of squares of a rounded row and of its residual.
struct Squares {
  double rounded;
  double residual;
};

/// A CPU keeps a sum for each lane of its vectors. A GPU's thread has no registers to spare.
template <class T>
struct Partial {
  static constexpr int count = on_gpu ? 2 : lanes;
  T of[count] = {};

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int lane) { return of[on_gpu ? lane % count : lane]; }
  KOKKOS_FORCEINLINE_FUNCTION T sum() const {
    return fold([](T a, T b) { return a + b; });
  }
  KOKKOS_FORCEINLINE_FUNCTION T largest() const {
    return fold([](T a, T b) { return a > b ? a : b; });
  }

private:
  template <class Join>
  KOKKOS_FORCEINLINE_FUNCTION T fold(Join const& join) const {
    if constexpr (on_gpu) {
      return join(of[0], of[1]);
    } else {
      return join(join(join(of[0], of[4]), join(of[2], of[6])),
                  join(join(of[1], of[5]), join(of[3], of[7])));
    }
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real multiply_add(Real a, Real b, Real c) {
  if constexpr (std::is_same_v<Real, float>) {
    return on_gpu ? ::fmaf(a, b, c) : a * b + c; // AVX-512F alone cannot fuse eight floats.
  } else {
    return ::fma(a, b, c);
  }
}

/// The low byte of each 32-bit value.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t low_bytes(Pack<T> const& values) {
#ifdef KITH_PACKS_BYTES // GCC would move them one by one.
  auto const half = [&](int i) {
    return _mm_and_si128(_mm_load_si128(reinterpret_cast<__m128i const*>(values.value) + i),
                         _mm_set1_epi32(0xff));
  };
  __m128i const shorts = _mm_packs_epi32(half(0), half(1));
  return static_cast<std::uint64_t>(_mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts)));
#else
  return same_bits<std::uint64_t>(convert<std::uint8_t>(values.value));
#endif
}

/// For the floating-point formats.
template <class Codec>
class Encoder {
public:
  using Code = typename Codec::Code;

  KOKKOS_FUNCTION Encoder(Subgroup const& subgroup, Codec const& codec, std::int64_t position,
                          std::int64_t dimension)
      : subgroup_(subgroup), codec_(codec), row_(codec.row(position)), dimension_(dimension) {}

  template <class Real, class Packs>
  KOKKOS_FORCEINLINE_FUNCTION Squares write(Packs const& packs) {
    Partial<double> rounded;
    Partial<double> residual;
    packs([&](std::int64_t first, Pack<double> const& values) {
      Pack<Code> codes;
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        codes.value[lane] = codec_.round(values.value[lane]);
        double const code = widen(codes.value[lane]);
        rounded[lane] = ::fma(code, code, rounded[lane]);
        residual[lane] =
            ::fma(values.value[lane] - code, values.value[lane] - code, residual[lane]);
      }
      pack(first / lanes) = codes;
    });
    return {subgroup_.sum(rounded.sum()), subgroup_.sum(residual.sum())};
  }

  /// Makes every coordinate zero.
  KOKKOS_FUNCTION void clear() const { clear_from(0); }

  /// Ends a reference's row with parts whose weighted sum is `bias`, or a little more.
  KOKKOS_FUNCTION void end_reference(double bias) const {
    double rest = raised(bias);
    end([&](double weight) {
      Code const part = codec_.round(rest / weight);
      rest -= weight * widen(part);
      return part;
    });
  }

  /// Ends a query's row with the weights. Only int8 rows can be shrunk, or need to be.
  KOKKOS_FUNCTION void end_query(double /*shrink*/) const {
    end([&](double weight) { return codec_.round(weight); });
  }

private:
  KOKKOS_FUNCTION Pack<Code>& pack(std::int64_t i) const { return row_[i * codec_.pack_stride()]; }

  KOKKOS_FUNCTION void clear_from(std::int64_t first_pack) const {
    for (std::int64_t i = first_pack; i < codec_.packs_per_row; ++i) {
      if (subgroup_.owns(i)) {
        pack(i) = Pack<Code>{};
      }
    }
  }

  template <class Column>
  KOKKOS_FUNCTION void end(Column const& column_for) const {
    clear_from((dimension_ + lanes - 1) / lanes);
    if (!subgroup_.owns(codec_.packs_per_row - 1)) {
      return;
    }
    double weight = first_bias_weight;
    for (int lane = lanes - bias_columns; lane < lanes; ++lane) {
      pack(codec_.packs_per_row - 1).value[lane] = column_for(weight);
      weight *= bias_weight_step;
    }
  }

  Subgroup subgroup_;
  Codec codec_;
  Pack<Code>* row_;
  std::int64_t dimension_;
};

/// Each int8 row has a scale of its own, which makes its largest value the largest code.
template <>
class Encoder<Int8Codec> {
public:
  KOKKOS_FUNCTION Encoder(Subgroup const& subgroup, Int8Codec const& codec, std::int64_t position,
                          std::int64_t dimension)
      : subgroup_(subgroup), codec_(codec), position_(position), row_(codec.row(position)),
        words_((dimension + 3) / 4) {}

  /// In float32 the values may be off by a rounding, which the residual then covers.
  template <class Real, class Packs>
  KOKKOS_FORCEINLINE_FUNCTION Squares write(Packs const& packs) {
    constexpr bool narrow = std::is_same_v<Real, float>;
    Partial<Real> largest;
    packs([&](std::int64_t, Pack<Real> const& values) {
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        Real const size = std::abs(values.value[lane]);
        largest[lane] = on_gpu                 ? std::fmax(size, largest[lane])
                        : size > largest[lane] ? size
                                               : largest[lane];
      }
    });
    Real const most = subgroup_.largest(largest.largest());
    auto const least = static_cast<Real>(0x1p-40); // So that no product is subnormal.
    int const offset = codec_.queries ? codec_.query_offset : 0;
    scale_ = static_cast<float>((most > least ? most : least) /
                                static_cast<Real>(offset > 0 ? offset - 1 : 127));

    Real const scale = scale_;
    Real const inverse = 1 / scale;
    // Adding it rounds to a whole number, which is then in the low bits.
    auto const shift = static_cast<Real>(narrow ? 0x1.8p23 : 0x1.8p52);
    using Bits = std::conditional_t<narrow, std::uint32_t, std::uint64_t>;
    auto const shift_bits = static_cast<std::uint32_t>(same_bits<Bits>(shift));
    Partial<std::uint32_t> squares;
    Partial<std::uint32_t> sum;
    Partial<Real> residual;
    packs([&](std::int64_t first, Pack<Real> const& values) {
      Pack<Real> shifted;
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        shifted.value[lane] = multiply_add(values.value[lane], inverse, shift);
        Real const rest = multiply_add(shift - shifted.value[lane], scale, values.value[lane]);
        residual[lane] = multiply_add(rest, rest, residual[lane]);
      }
      Pack<std::uint32_t> codes = convert<std::uint32_t>(same_bits<Pack<Bits>>(shifted).value);
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        std::uint32_t const code = codes.value[lane] - shift_bits;
        squares[lane] += code * code;
        sum[lane] += code;
        codes.value[lane] = code + (on_gpu ? 0 : static_cast<std::uint32_t>(offset));
      }
      store(first, codes);
    });
    sum_ = static_cast<std::int32_t>(sum.sum());
    Squares total{double{scale_} * scale_ * subgroup_.sum(squares.sum()),
                  subgroup_.sum(residual.sum())};
    if constexpr (narrow) {
      total.residual = total.residual * (1 + 0x1p-7 + static_cast<double>(words_ + 4) * 0x1p-21) +
                       0x1p-37 * total.rounded + 0x1p-100;
    }
    return total;
  }

  /// Writes a row of packed bits as it is, and returns how many are set.
  KOKKOS_FUNCTION double write_bits(Row const& row, Bounds const& bounds) {
    int count = 0;
    subgroup_.for_each_pack<false, float>(row, [&](std::int64_t first, Pack<float> const& bytes) {
      std::uint64_t const both = store(first, convert<std::int32_t>(bytes.value));
      count += metrics::count_bits(static_cast<std::uint32_t>(both)) +
               metrics::count_bits(static_cast<std::uint32_t>(both >> 32U));
    });
    double const size = subgroup_.sum(count);
    bounds.with_bits([&](auto metric) { scale_ = static_cast<float>(metric.bit_scale(size)); });
    return size;
  }

  KOKKOS_FUNCTION void clear() {
    scale_ = 0;
    sum_ = 0;
    words_ = 0;
  }

  KOKKOS_FUNCTION void end_reference(double bias) const {
    end(scale_, static_cast<float>(raised(bias)));
  }

  KOKKOS_FUNCTION void end_query(double shrink) const {
    end(static_cast<float>(scale_ * shrink), 0);
  }

private:
  KOKKOS_FUNCTION std::uint32_t& word(std::int64_t i) const { return codec_.word(row_, i); }

  /// Writes the low byte of each.
  template <class Code>
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t store(std::int64_t first,
                                                  Pack<Code> const& codes) const {
    auto const both = low_bytes(codes);
    // A word too many falls on the first extra word, which is written later, or on zeros.
    if constexpr (on_gpu) {
      reinterpret_cast<std::uint64_t&>(word(first / 4)) = both;
    } else {
      word(first / 4) = static_cast<std::uint32_t>(both);
      word(first / 4 + 1) = static_cast<std::uint32_t>(both >> 32U);
    }
    return both;
  }

  KOKKOS_FUNCTION void end(float scale, float bias) const {
    for (std::int64_t i = words_; i < codec_.code_words; ++i) {
      if (subgroup_.owns(i / 2)) {
        word(i) = 0;
      }
    }
    if (subgroup_.rank() == 0) {
      codec_.end(position_, scale, bias, sum_);
    }
  }

  Subgroup subgroup_;
  Int8Codec codec_;
  std::int64_t position_;
  std::uint32_t* row_;
  std::int64_t words_; ///< Those that hold codes.
  float scale_ = 0;
  double sum_ = 0; ///< Of the codes. Only a CPU needs it.
};

/// How a kernel reads the rows that it encodes.
enum class Reading {
  narrow,      ///< In float32, for int8 codes. It takes half the time.
  plain,       ///< In float64.
  transformed, ///< In float64, for a metric that inspects rows.
  bits
};

/// Calls `function(codec, reading)`, with a Reading as a constant.
template <class Function>
void with_encoding(Format const& format, void* storage, std::int64_t dimension, Role role,
                   bool narrow, bool transformed, Function const& function) {
  with_codec(format, storage, dimension, role, [&](auto codec) {
    if constexpr (std::is_same_v<decltype(codec), Int8Codec>) {
      if (format.counts_bits) {
        return function(codec, std::integral_constant<Reading, Reading::bits>());
      }
      if (narrow) {
        return function(codec, std::integral_constant<Reading, Reading::narrow>());
      }
    }
    if (transformed) {
      return function(codec, std::integral_constant<Reading, Reading::transformed>());
    }
    function(codec, std::integral_constant<Reading, Reading::plain>());
  });
}

} // namespace kith
