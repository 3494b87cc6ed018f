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
  InterleavedKeys const own = some; // Or it would be read again after each prefetch.
  std::int64_t const columns = queries.columns;
  double sums[interleaved_keys][lanes] = {};
  auto const add = [&](auto const* values) {
    for (std::int64_t first = 0; first + lanes <= columns; first += lanes) {
      Pack<double> const q = convert<double>(values + first);
      KITH_UNROLL_ALL
      for (int i = 0; i < interleaved_keys; ++i) {
        own.next[i].ask_for(first);
        Pack<double> const r = convert<double>(own.rows[i] + first);
        KITH_LANES
        for (int lane = 0; lane < lanes; ++lane) {
          sums[i][lane] = with_term<Metric>(sums[i][lane], q.value[lane], r.value[lane]);
        }
      }
    }
  };
  queries.narrow != nullptr ? add(queries.narrow_row(query)) : add(queries[query]->value);
  std::int64_t const rest = columns - columns % lanes;
  Pack<double> const q = rest < columns ? queries.row(query).pack(rest) : Pack<double>{};
  for (int i = 0; i < interleaved_keys; ++i) {
    Pack<double> const r = Row{own.rows[i], ElementType::float32, columns}.pack(rest);
    ProductSum sum;
    KITH_LANES
    for (int lane = 0; lane < lanes; ++lane) {
      sum.partial[lane] = rest < columns
                              ? with_term<Metric>(sums[i][lane], q.value[lane], r.value[lane])
                              : sums[i][lane];
    }
    some.keys[i] = Metric::key(Added{sum.total()});
  }
}

} // namespace kith
