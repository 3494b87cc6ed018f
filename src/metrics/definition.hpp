#pragma once

// What a metric is made of. A definition derives from these defaults and replaces what differs.

#include "metrics/sum.hpp"

#include <kith/options.hpp>

namespace kith {

/// One Metric can have several definitions, of which the options pick one.
enum class Variant { plain, periodic, packed };

/// Which filters serve a metric.
enum class Form {
  squares, ///< The key is `key_factor` × the squared distance between embedded points.
  product, ///< The key is minus their inner product.
  direct   ///< Neither: the definition says how to estimate the key in float32.
};

/// The options that keys depend on, as kernels see them.
struct Parameters {
  std::int64_t dimension = 0;
  double p = 2;
  Pack<double> const* box = nullptr; ///< 0 for an open axis, and to the end of the last pack.
};

/// What a metric measures of a row, once, in order to transform its coordinates.
struct RowStatistics {
  double shift = 0;
  double norm = 1; ///< 0 if the row has no direction.
};

/// δ − L·rint(δ/L), or δ on an open axis or if it has overflowed.
KOKKOS_FORCEINLINE_FUNCTION double wrap(double difference, double side) {
  return side > 0 && is_finite(difference) ? ::fma(-side, ::rint(difference / side), difference)
                                           : difference;
}

struct MetricDefaults {
  // Each definition also has `id`, `name`, `form`, and `key(pair)`, which takes a Pair.

  static constexpr Variant variant = Variant::plain;
  static constexpr std::int64_t fixed_dimension = 0; ///< 0 if any will do.
  static constexpr bool cheap = true; ///< Whether a key's loop is short enough to unroll.

  /// Whether rows need admits() and measure(). They are usable if their norm is a normal number,
  /// or zero where `may_lack_direction`; such a row is at key 1 from everything.
  static constexpr bool inspects = false;
  static constexpr bool may_lack_direction = false;
  static constexpr char const* value_rule = "";
  static constexpr char const* row_rule = "";
  KOKKOS_INLINE_FUNCTION static bool admits(double /*value*/, std::int64_t /*column*/) {
    return true;
  }
  KOKKOS_INLINE_FUNCTION static RowStatistics measure(Row const& /*row*/) { return {}; }
  KOKKOS_INLINE_FUNCTION static double transform(double value, RowStatistics const& /*row*/) {
    return value;
  }

  /// What a result reports. It must rise with the key, or fall if `largest_first`.
  static constexpr bool largest_first = false;
  KOKKOS_INLINE_FUNCTION static double distance(double key) { return key; }

  // For Form::squares: how transformed coordinates become the point that is multiplied, and how
  // far the distance between two such points may be from the one that their key stands for.
  static constexpr double key_factor = 1;
  static constexpr std::int64_t added_dimensions = 0;
  static constexpr double embedding_error = 0;
  KOKKOS_INLINE_FUNCTION static void embed(Pack<double>& /*pack*/) {}
};

/// Transforms a pack of which the first `count` values are coordinates.
template <class Metric>
KOKKOS_FORCEINLINE_FUNCTION void transform_pack(Pack<double>& pack, std::int64_t count,
                                                RowStatistics const& statistics) {
  if constexpr (Metric::inspects) {
    KITH_LANES
    for (int lane = 0; lane < lanes; ++lane) {
      double const value = Metric::transform(pack.value[lane], statistics);
      pack.value[lane] = lane < count && statistics.norm > 0 ? value : 0.0;
    }
  }
}

/// A query, already transformed, and a stored reference.
template <class Metric>
struct Pair {
  Pack<double> const* query;
  float const* narrow_query; ///< Unless it is null, the query as it is stored.
  Row reference;
  RowStatistics statistics; ///< The reference's.
  Parameters parameters;
  NextRow next = {};

  /// Calls `function(lane, q, r)` for each transformed coordinate, and with zeros to the end of the
  /// last pack.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Function const& function) const {
    for_each_pack([&](std::int64_t, Pack<double> const& q, Pack<double> const& r) {
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        function(lane, q.value[lane], r.value[lane]);
      }
    });
  }

  /// The same with `function(lane, q - r)`, by the minimum image in a periodic box.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_difference(Function const& function) const {
    for_each_pack([&](std::int64_t first, Pack<double> const& q, Pack<double> const& r) {
      KITH_LANES
      for (int lane = 0; lane < lanes; ++lane) {
        double const difference = q.value[lane] - r.value[lane];
        function(lane, Metric::variant == Variant::periodic
                           ? wrap(difference, parameters.box[first / lanes].value[lane])
                           : difference);
      }
    });
  }

private:
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pack(Function const& function) const {
    reference.for_each_pack<Metric::cheap>([&](std::int64_t first, Pack<double> r) {
      next.ask_for(first);
      transform_pack<Metric>(r, reference.size - first, statistics);
      Pack<double> const q = !Metric::inspects && narrow_query != nullptr
                                 ? reference.pack_of<double>(narrow_query, first)
                                 : query[first / lanes];
      function(first, q, r);
    });
    next.ask_for(reference.size - 1);
  }
};

/// What a key adds up to. Pairs that several threads share have an overload.
template <class AnyPair>
KOKKOS_FORCEINLINE_FUNCTION double total_of(AnyPair const& /*pair*/, ProductSum const& sum) {
  return sum.total();
}

template <class... Definitions>
struct DefinitionList {
  static constexpr int size = sizeof...(Definitions);

  template <class... More>
  constexpr DefinitionList<Definitions..., More...> operator+(DefinitionList<More...>) const {
    return {};
  }
};

} // namespace kith
