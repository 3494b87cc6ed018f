#pragma once

#include "metrics/sum.hpp"
#include "scan/format.hpp"

namespace kith {

KOKKOS_FORCEINLINE_FUNCTION Pack<double> centred(Pack<double> pack, Pack<double> const centre,
                                                 double scale) {
  for (int lane = 0; lane < lanes; ++lane) {
    pack.value[lane] = (pack.value[lane] - centre.value[lane]) * scale;
  }
  return pack;
}

/// Writes one prepared row.
template <class Codec>
class Encoder {
public:
  using Code = typename Codec::Code;

  KOKKOS_FUNCTION Encoder(Codec const& codec, std::int64_t position, std::int64_t dimension)
      : codec_(codec), row_(codec.row(position)), dimension_(dimension) {}

  /// Rounds and stores coordinates from `first` on.
  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t first, Pack<double> const& values) {
    Pack<Code> codes;
    for (int lane = 0; lane < lanes; ++lane) {
      codes.value[lane] = codec_.round(values.value[lane]);
      double const rounded = widen(codes.value[lane]);
      squares.add(lane, rounded, rounded);
      residual_squares.add(lane, values.value[lane] - rounded, values.value[lane] - rounded);
    }
    pack(first / lanes) = codes;
  }

  /// Makes every coordinate zero.
  KOKKOS_FUNCTION void clear() const { clear_from(0); }

  /// Ends a reference's row with parts whose weighted sum is `bias`, or a little more.
  KOKKOS_FUNCTION void end_reference(double bias) const {
    double rest = bias + ::fabs(bias) * 0x1p-23 + 0x1p-28;
    end([&](double weight) {
      Code const part = codec_.round(rest / weight);
      rest -= weight * widen(part);
      return part;
    });
  }

  /// Ends a query's row with the weights.
  KOKKOS_FUNCTION void end_query() const {
    end([&](double weight) { return codec_.round(weight); });
  }

  ProductSum squares;
  ProductSum residual_squares;

private:
  KOKKOS_FUNCTION Pack<Code>& pack(std::int64_t i) const { return row_[i * codec_.pack_stride()]; }

  KOKKOS_FUNCTION void clear_from(std::int64_t first_pack) const {
    for (std::int64_t i = first_pack; i < codec_.packs_per_row; ++i) {
      pack(i) = Pack<Code>{};
    }
  }

  template <class Column>
  KOKKOS_FUNCTION void end(Column const& column_for) const {
    clear_from((dimension_ + lanes - 1) / lanes);
    double weight = first_bias_weight;
    for (int lane = lanes - bias_columns; lane < lanes; ++lane) {
      pack(codec_.packs_per_row - 1).value[lane] = column_for(weight);
      weight *= bias_weight_step;
    }
  }

  Codec codec_;
  Pack<Code>* row_;
  std::int64_t dimension_;
};

} // namespace kith
