#pragma once

// Metrics that count coordinates, or the bits of packed bytes. Their filters count exactly.

#include "metrics/direct.hpp"

namespace kith::metrics {

KOKKOS_FORCEINLINE_FUNCTION int count_bits(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

struct CountDefaults : DirectDefaults<> {
  static constexpr bool cheap = false;
  using Word = std::uint32_t;
  using Accumulator = int;

  static double relative_error(Parameters const&) { return 4 * roundoff; }
  KOKKOS_INLINE_FUNCTION static double absolute_error(ErrorTerms const&) { return 0; }
};

/// The fraction of coordinates that differ.
struct Hamming : CountDefaults {
  static constexpr Metric id = Metric::hamming;
  static constexpr char const* name = "hamming";

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    std::int64_t count = 0;
    pair.for_each([&](int, double q, double r) { count += q != r ? 1 : 0; });
    return static_cast<double>(count) / static_cast<double>(pair.parameters.dimension);
  }
  /// A hash. Values that collide make a pair look nearer, which can only cost a round.
  KOKKOS_INLINE_FUNCTION static void encode(Word* words, int lane, double value) {
    auto const bits = same_bits<std::uint64_t>(value + 0.0);
    words[lane] = static_cast<Word>(bits >> 32U) + static_cast<Word>(bits) * 0x9e3779b1U;
  }
  KOKKOS_FORCEINLINE_FUNCTION static void step(int& count, Word q, Word r, float, float) {
    count += q != r ? 1 : 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION static float estimate(int count, float, float) {
    return static_cast<float>(count);
  }
  KOKKOS_INLINE_FUNCTION static double target(double key, double, Parameters const& with) {
    return key * static_cast<double>(with.dimension);
  }
  KOKKOS_INLINE_FUNCTION static double key_at(double target, double, Parameters const& with) {
    return target / static_cast<double>(with.dimension);
  }
};

/// Rows as sets: of the coordinates that are not zero, or of the bits that are set.
/// A row's constant is its size, and the filter counts what two rows have in common.
///
/// A filter of one-bit products scores packed rows as (bits in common) × both `bit_scale`s + the
/// reference's `bit_bias`. A pair within a key scores above `least_bit_score`.
template <Variant Kind>
struct SetDefaults : CountDefaults {
  static constexpr Variant variant = Kind;
  static constexpr int bits = Kind == Variant::packed ? 8 : 1; ///< Of a coordinate.
  static constexpr int words_per_pack = Kind == Variant::packed ? 2 : 1;

  KOKKOS_FORCEINLINE_FUNCTION static Word members(double value) {
    return bits > 1 ? static_cast<Word>(value) : value != 0 ? 1 : 0;
  }
  KOKKOS_INLINE_FUNCTION static void encode(Word* words, int lane, double value) {
    words[lane * bits / 32] |= members(value) << (lane * bits % 32);
  }
  KOKKOS_INLINE_FUNCTION static double constant(double value) { return count_bits(members(value)); }
  KOKKOS_FORCEINLINE_FUNCTION static void step(int& common, Word q, Word r, float, float) {
    common += count_bits(q & r);
  }
};

struct PackedHamming : SetDefaults<Variant::packed> {
  static constexpr Metric id = Hamming::id;
  static constexpr char const* name = Hamming::name;

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    std::int64_t count = 0;
    pair.for_each([&](int, double q, double r) { count += count_bits(members(q) ^ members(r)); });
    return static_cast<double>(count) / static_cast<double>(bits * pair.parameters.dimension);
  }
  KOKKOS_FORCEINLINE_FUNCTION static float estimate(int common, float sizes, float) {
    return sizes - static_cast<float>(2 * common);
  }
  KOKKOS_INLINE_FUNCTION static double target(double key, double scale, Parameters const& with) {
    return bits * Hamming::target(key, scale, with);
  }
  KOKKOS_INLINE_FUNCTION static double key_at(double target, double scale, Parameters const& with) {
    return Hamming::key_at(target / bits, scale, with);
  }

  KOKKOS_INLINE_FUNCTION static double bit_scale(double /*size*/) { return 1; }
  KOKKOS_INLINE_FUNCTION static double bit_bias(double size) { return -size / 2; }
  KOKKOS_INLINE_FUNCTION static double least_bit_score(double query_size, double key,
                                                       Parameters const& with) {
    return (query_size - target(key, 1, with)) / 2 - 0.25;
  }
};

/// The fraction of the union that is not in common; 0 for two empty sets.
template <Variant Kind>
struct Jaccard : SetDefaults<Kind> {
  static constexpr Metric id = Metric::jaccard;
  static constexpr char const* name = "jaccard";

  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION static double key(Pair const& pair) {
    std::int64_t one = 0;
    std::int64_t either = 0;
    pair.for_each([&](int, double q, double r) {
      one += count_bits(Jaccard::members(q) ^ Jaccard::members(r));
      either += count_bits(Jaccard::members(q) | Jaccard::members(r));
    });
    return either > 0 ? static_cast<double>(one) / static_cast<double>(either) : 0.0;
  }
  KOKKOS_FORCEINLINE_FUNCTION static float estimate(int common, float sizes, float) {
    float const either = sizes - static_cast<float>(common);
    return (either - static_cast<float>(common)) / larger(either, 1);
  }

  // The score is the cosine, which is at least 2J / (1 + J) for the similarity J.
  KOKKOS_INLINE_FUNCTION static double bit_scale(double size) {
    return size > 0 ? 1 / ::sqrt(size) : 0.0;
  }
  KOKKOS_INLINE_FUNCTION static double bit_bias(double /*size*/) { return 0; }
  KOKKOS_INLINE_FUNCTION static double least_bit_score(double /*query_size*/, double key,
                                                       Parameters const&) {
    double const similarity = ::fmax(1 - key, 0.0);
    return 2 * similarity / (1 + similarity) - 0x1p-20;
  }
};

using SetMetrics =
    DefinitionList<Hamming, Jaccard<Variant::plain>, PackedHamming, Jaccard<Variant::packed>>;

} // namespace kith::metrics
