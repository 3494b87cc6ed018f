#pragma once

#include "core/arithmetic.hpp"
#include "core/row.hpp"
#include "scan/filter_task.hpp"

namespace kith {

/// A prepared row ends in three columns whose product with a query's adds the reference's bias to
/// the score. Three, with these weights in the query, carry 24 bits in any format.
inline constexpr int bias_columns = 3;
inline constexpr double first_bias_weight = 0x1p15;
inline constexpr double bias_weight_step = 0x1p-11;

/// A row for the direct filter ends in its constant and its bias.
inline constexpr int direct_extra_columns = 2;

/// Where such a row starts. Blocks hold one column of every row, then the next.
KOKKOS_INLINE_FUNCTION std::int64_t direct_offset(std::int64_t position, int depth) {
  return (position - position % block_rows) * depth + position % block_rows;
}

enum class Encoding {
  fp16,    ///< In tiles, for tensor cores.
  float32, ///< In plain rows, for gemm.
  direct   ///< Words that the metric defines.
};

/// How a filter wants its rows: one rung of the precision ladder.
struct Format {
  Encoding encoding = Encoding::float32;
  int bits = 24;              ///< Of the significand.
  int words_per_pack = lanes; ///< In the direct encoding.

  static Format fp16() { return {Encoding::fp16, 11}; }
  static Format float32(int bits) { return {Encoding::float32, bits}; }
  static Format direct(int words_per_pack) { return {Encoding::direct, 24, words_per_pack}; }

  bool half() const { return encoding == Encoding::fp16; }
  std::int64_t depth(std::int64_t dimension) const {
    return encoding == Encoding::direct
               ? divide_up(dimension * words_per_pack, lanes) + direct_extra_columns
               : round_up(dimension + bias_columns, half() ? 2 * lanes : lanes);
  }
  std::int64_t row_bytes(std::int64_t dimension) const {
    return depth(dimension) * (half() ? 2 : 4);
  }
  /// Up to this norm, nothing in a product overflows.
  double norm_limit() const { return half() ? 0x1p15 : 0x1p50; }
  /// The most by which a value too small for the format moves when it is rounded.
  double underflow() const { return half() ? 0x1p-24 : 0x1p-39; }
};

// A codec rounds values to a format and stores them there.

/// Tiles hold eight columns of every row, then the next eight. Both wgmma and ldmatrix read that
/// from shared memory without conflicts, and any run of columns is one contiguous copy.
struct HalfCodec {
  using Code = Half;
  Pack<Half>* packs;
  std::int64_t packs_per_row;
  std::uint32_t rows_per_tile;

  KOKKOS_INLINE_FUNCTION Half round(double value) const {
    return to_half(static_cast<float>(value));
  }
  KOKKOS_INLINE_FUNCTION Pack<Half>* row(std::int64_t position) const {
    return packs + (position - position % rows_per_tile) * packs_per_row + position % rows_per_tile;
  }
  KOKKOS_INLINE_FUNCTION std::int64_t pack_stride() const { return rows_per_tile; }
};

struct FloatCodec {
  using Code = float;
  Pack<float>* packs;
  std::int64_t packs_per_row;
  std::uint32_t last_bit; ///< The lowest bit of the significand that is kept.

  /// Tiny values become zero, so that no product is subnormal: those are slow, or flushed.
  KOKKOS_INLINE_FUNCTION float round(double value) const {
    auto const narrowed = static_cast<float>(value);
    std::uint32_t const rounded =
        (same_bits<std::uint32_t>(narrowed) + last_bit / 2) & ~(last_bit - 1);
    return ::fabsf(narrowed) < 0x1p-40F ? 0.0F : same_bits<float>(rounded);
  }
  KOKKOS_INLINE_FUNCTION Pack<float>* row(std::int64_t position) const {
    return packs + position * packs_per_row;
  }
  KOKKOS_INLINE_FUNCTION std::int64_t pack_stride() const { return 1; }
};

/// Calls `function` with the codec for rows of `dimension` coordinates at `storage`.
template <class Function>
void with_codec(Format const& format, void* storage, std::int64_t dimension,
                std::uint32_t rows_per_tile, Function const& function) {
  std::int64_t const packs = format.depth(dimension) / lanes;
  if (format.half()) {
    function(HalfCodec{static_cast<Pack<Half>*>(storage), packs, rows_per_tile});
  } else {
    function(FloatCodec{static_cast<Pack<float>*>(storage), packs,
                        1U << static_cast<unsigned>(24 - format.bits)});
  }
}

} // namespace kith
