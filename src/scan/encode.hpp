#pragma once

// An encoder writes one prepared row. It takes the coordinates from `packs`, a function that calls
// its argument with (first column, pack) for each pack of the row that a lane of the subgroup owns,
// and that it may call twice. Only a pack's owner writes to it.

#include "filters/format.hpp"
#include "metrics/sum.hpp"
#include "scan/subgroup.hpp"

namespace kith {

KOKKOS_FORCEINLINE_FUNCTION Pack<double> centred(Pack<double> pack, Pack<double> const centre,
                                                 double scale) {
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

struct SquareSums {
  ProductSum rounded;
  ProductSum residual;

  KOKKOS_FORCEINLINE_FUNCTION void add(int lane, double value, double code) {
    rounded.add(lane, code, code);
    residual.add(lane, value - code, value - code);
  }
  KOKKOS_FORCEINLINE_FUNCTION Squares total(Subgroup const& subgroup) const {
    return {subgroup.sum(rounded.total()), subgroup.sum(residual.total())};
  }
};

/// For the floating-point formats.
template <class Codec>
class Encoder {
public:
  using Code = typename Codec::Code;

  KOKKOS_FUNCTION Encoder(Subgroup const& subgroup, Codec const& codec, std::int64_t position,
                          std::int64_t dimension)
      : subgroup_(subgroup), codec_(codec), row_(codec.row(position)), dimension_(dimension) {}

  template <class Packs>
  KOKKOS_FORCEINLINE_FUNCTION Squares write(Packs const& packs) {
    SquareSums squares;
    packs([&](std::int64_t first, Pack<double> const& values) {
      Pack<Code> codes;
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        codes.value[lane] = codec_.round(values.value[lane]);
        squares.add(lane, values.value[lane], widen(codes.value[lane]));
      }
      pack(first / lanes) = codes;
    });
    return squares.total(subgroup_);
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

  template <class Packs>
  KOKKOS_FORCEINLINE_FUNCTION Squares write(Packs const& packs) {
    Pack<double> largest{};
    packs([&](std::int64_t, Pack<double> const& values) {
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        double const size = ::fabs(values.value[lane]);
        largest.value[lane] = size > largest.value[lane] ? size : largest.value[lane];
      }
    });
    double most = 0x1p-40; // So that no product is subnormal.
    for (double const size : largest.value) {
      most = size > most ? size : most;
    }
    double const offset = codec_.queries ? codec_.query_offset : 0;
    scale_ = static_cast<float>(subgroup_.largest(most) / (offset > 0 ? offset - 1 : 127));

    double const scale = scale_;
    double const inverse = 1 / scale;
    SquareSums squares;
    ProductSum sum;
    packs([&](std::int64_t first, Pack<double> const& values) {
      Pack<double> codes;
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        // Adding this constant rounds to a whole number.
        double const code = ::fma(values.value[lane], inverse, 0x1.8p52) - 0x1.8p52;
        squares.add(lane, values.value[lane], code * scale);
        sum.add(lane, code);
        codes.value[lane] = code + offset;
      }
      auto const both =
          same_bits<std::uint64_t>(convert<std::uint8_t>(convert<std::int32_t>(codes.value).value));
      // A word too many falls on the first extra word, which is written later, or on zeros.
      if constexpr (on_gpu) {
        reinterpret_cast<std::uint64_t&>(word(first / 4)) = both;
      } else {
        word(first / 4) = static_cast<std::uint32_t>(both);
        word(first / 4 + 1) = static_cast<std::uint32_t>(both >> 32U);
      }
    });
    sum_ = sum.total();
    return squares.total(subgroup_);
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

} // namespace kith
