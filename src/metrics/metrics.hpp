#pragma once

// All metrics, and the ways in to a definition that is chosen at run time.

#include "metrics/norm_metrics.hpp"
#include "metrics/product_metrics.hpp"
#include "metrics/ratio_metrics.hpp"
#include "metrics/set_metrics.hpp"

namespace kith {

using AllMetrics = decltype(metrics::ProductMetrics() + metrics::NormMetrics() +
                            metrics::RatioMetrics() + metrics::SetMetrics());
inline constexpr int definition_count = AllMetrics::size;

/// A place in AllMetrics.
struct Definition {
  int number = 0;
};

/// Calls `function` with a definition, on the host.
template <class Function, class First, class... Rest>
auto visit(int number, Function const& function, DefinitionList<First, Rest...> /*list*/) {
  if constexpr (sizeof...(Rest) > 0) {
    if (number > 0) {
      return visit(number - 1, function, DefinitionList<Rest...>());
    }
  }
  return function(First());
}

template <class Function>
auto visit(Definition definition, Function const& function) {
  return visit(definition.number, function, AllMetrics());
}

/// The same in a kernel, where nvcc allows no template that also takes host functions.
template <class Function, class... Definitions>
KOKKOS_FORCEINLINE_FUNCTION void dispatch(int number, Function const& function,
                                          DefinitionList<Definitions...> /*list*/) {
  int i = 0;
  static_cast<void>(((i++ == number && (function(Definitions()), true)) || ...));
}

template <class Function>
KOKKOS_FORCEINLINE_FUNCTION void dispatch(Definition definition, Function const& function) {
  dispatch(definition.number, function, AllMetrics());
}

/// The metric that options stand for: minkowski with p = 1, 2 or infinity is another one.
Metric canonical_metric(Options const& options);

/// Throws if the metric has no such variant.
Definition definition_of(Metric metric, Variant variant = Variant::plain);

/// Throws if the options do not go together, or not with points of this type and dimension.
Definition definition_of(Options const& options, ElementType type, std::int64_t dimension);

inline Form form_of(Definition definition) {
  return visit(definition, [](auto metric) { return metric.form; });
}

inline bool inspects_rows(Definition definition) {
  return visit(definition, [](auto metric) { return metric.inspects; });
}

inline bool packs_bits(Definition definition) {
  return visit(definition, [](auto metric) { return metric.variant == Variant::packed; });
}

/// The distance that a result reports for a key.
KOKKOS_INLINE_FUNCTION double distance_of(Definition definition, double key) {
  dispatch(definition, [&](auto metric) { key = metric.distance(key); });
  return key;
}

} // namespace kith
