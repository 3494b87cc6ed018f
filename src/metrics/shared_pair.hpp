#pragma once

#include "metrics/definition.hpp"
#include "metrics/divisor.hpp"

namespace kith {

/// A Pair that eight adjacent threads of a GPU share, each with one of the partial sums. Their
/// loads are adjacent whatever the type and the alignment, and eight times as many are under way.
template <class Metric>
struct SharedPair {
  Pair<Metric> pair;
  int lane;
  struct {
    double shift;
    Divisor norm;
  } statistics{pair.statistics.shift, Divisor(pair.statistics.norm)};

  /// As Pair's, but every coordinate comes as lane 0.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Function const& function) const {
    if (!Metric::inspects && pair.narrow_query != nullptr) {
      for_each_of(pair.narrow_query + lane, static_cast<float const*>(pair.reference.data) + lane,
                  function);
      return;
    }
    with_elements(pair.reference.data, pair.reference.type, [&](auto const* values) {
      this->for_each_of(pair.query->value + lane, values + lane, function);
    });
  }

  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_difference(Function const& function) const {
    static_assert(Metric::variant == Variant::plain);
    for_each([&](int, double q, double r) { function(0, q - r); });
  }

private:
  template <class Real, class T, class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_of(Real const* query, T const* values,
                                               Function const& function) const {
    std::int64_t const columns = pair.reference.size;
    std::int64_t first = 0;
    for (; first + batch * lanes <= columns; first += batch * lanes) {
      take<true>(query + first, values + first, batch * lanes, function);
    }
    if (first < columns) {
      take<false>(query + first, values + first, static_cast<int>(columns - first), function);
    }
  }

  /// All loads come first, so that they wait together.
  template <bool Whole, class Real, class T, class Function>
  KOKKOS_FORCEINLINE_FUNCTION void take(Real const* query, T const* values, int columns,
                                        Function const& function) const {
    Real q[batch];
    T r[batch];
    KITH_UNROLL
    for (int i = 0; i < batch; ++i) {
      bool const real = Whole || i * lanes + lane < columns;
      q[i] = real ? query[i * lanes] : Real{};
      r[i] = real ? values[i * lanes] : T{};
    }
    KITH_UNROLL
    for (int i = 0; i < batch; ++i) {
      // A pack counts if it has any coordinate, even where this lane has only its zeros.
      if (Whole || i * lanes < columns) {
        double value = widen(r[i]);
        if constexpr (Metric::inspects) {
          value = Metric::transform(value, statistics);
        }
        function(0, q[i], Whole || i * lanes + lane < columns ? value : 0.0);
      }
    }
  }

  static constexpr int batch = 16;
};

/// The tree of ProductSum::total(), across the threads.
KOKKOS_FORCEINLINE_FUNCTION double total_over_lanes(double partial, int lane) {
  for (int gap = lanes / 2; gap > 0; gap /= 2) {
    partial += from_lane(partial, lane ^ gap);
  }
  return partial;
}

template <class Metric>
KOKKOS_FORCEINLINE_FUNCTION double total_of(SharedPair<Metric> const& shared,
                                            ProductSum const& sum) {
  return total_over_lanes(sum.partial[0], shared.lane);
}

} // namespace kith
