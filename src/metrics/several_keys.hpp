#pragma once

// Several keys of a metric with a product form at once, in the order of operations that defines
// each.

#include "metrics/references.hpp"
#include "metrics/wide_rows.hpp"

// Sums stay in registers only in a loop that is unrolled.
#if defined(KITH_COMPILING_FOR_GPU) || defined(__CUDACC__)
#define KITH_UNROLL_ALL KITH_UNROLL
#else
#define KITH_UNROLL_ALL _Pragma("GCC unroll 64")
#endif

namespace kith {

/// A partial sum with the term of one more coordinate.
template <class Metric>
KOKKOS_FORCEINLINE_FUNCTION double with_term(double sum, double q, double r) {
  return Metric::form == Form::product ? ::fma(q, r, sum) : ::fma(q - r, q - r, sum);
}

/// Stands for a pair whose terms have been added up already.
struct Added {
  double total;

  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Function const& /*function*/) const {}
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_difference(Function const& /*function*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION friend double total_of(Added const& pair, ProductSum const& /*sum*/) {
    return pair.total;
  }
};

/// One key is a chain of additions, each of which waits for the last. So a CPU takes this many
/// together, if the rows are long, float32 and not transformed.
inline constexpr int interleaved_keys = 4;

inline bool interleaves_keys(References const& references) {
  return !on_gpu && references.points.type == ElementType::float32 &&
         references.points.columns >= 96 && references.statistics == nullptr &&
         form_of(references.definition) != Form::direct;
}

struct InterleavedKeys {
  float const* rows[interleaved_keys];
  NextRow next[interleaved_keys];
  double keys[interleaved_keys];
};

template <class Metric>
KITH_HOT_FUNCTION void compute_keys(WideRows const& queries, std::int64_t query,
                                    InterleavedKeys& some) {
  Row const shape{nullptr, ElementType::float32, queries.columns};
  ProductSum sums[interleaved_keys];
  queries.row(query).for_each_pack([&](std::int64_t first, Pack<double> const& q) {
    KITH_UNROLL_ALL
    for (int i = 0; i < interleaved_keys; ++i) {
      some.next[i].ask_for(first);
      Pack<double> const r = shape.pack_of<double>(some.rows[i], first);
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        sums[i].partial[lane] =
            with_term<Metric>(sums[i].partial[lane], q.value[lane], r.value[lane]);
      }
    }
  });
  for (int i = 0; i < interleaved_keys; ++i) {
    some.keys[i] = Metric::key(Added{sums[i].total()});
  }
}

} // namespace kith
