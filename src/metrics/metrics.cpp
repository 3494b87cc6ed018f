#include "metrics/metrics.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace kith {

Metric canonical_metric(Options const& options) {
  if (options.metric != Metric::minkowski) {
    return options.metric;
  }
  if (!(options.p >= 1)) {
    throw Error(fmt::format("p is {}, but the minkowski metric needs at least 1.", options.p));
  }
  return options.p == 1          ? Metric::manhattan
         : options.p == 2        ? Metric::euclidean
         : options.p == HUGE_VAL ? Metric::chebyshev
                                 : Metric::minkowski;
}

Definition definition_of(Metric metric, Variant variant) {
  for (Definition candidate; candidate.number < definition_count; ++candidate.number) {
    if (visit(candidate, [&](auto it) { return it.id == metric && it.variant == variant; })) {
      return candidate;
    }
  }
  throw Error(fmt::format("the {} metric does not take {}.", name_of(metric),
                          variant == Variant::periodic ? "a periodic box" : "packed bits"));
}

Definition definition_of(Options const& options, ElementType type, std::int64_t dimension) {
  Metric const metric = canonical_metric(options);
  Definition definition = definition_of(metric);
  if (options.packed_bits) {
    definition = definition_of(metric, Variant::packed);
    if (type != ElementType::uint8) {
      throw Error(fmt::format("packed bits must be uint8, but these are {}.", name_of(type)));
    }
  }
  if (!options.box.empty()) {
    definition = definition_of(metric, Variant::periodic);
    if (options.box.size() != 1 && static_cast<std::int64_t>(options.box.size()) != dimension) {
      throw Error(fmt::format("the box has {} sides, but the points have {} columns. Give one side "
                              "for all axes, or one for each.",
                              options.box.size(), dimension));
    }
    if (!std::all_of(options.box.begin(), options.box.end(),
                     [](double side) { return side >= 0 && is_finite(side); })) {
      throw Error("each side of the box must be a positive length, or 0 for an open axis.");
    }
  }
  std::int64_t const fixed = visit(definition, [](auto it) { return it.fixed_dimension; });
  if (fixed > 0 && fixed != dimension) {
    throw Error(fmt::format("the {} metric needs {} columns, but the points have {}.",
                            name_of(metric), fixed, dimension));
  }
  return definition;
}

} // namespace kith
