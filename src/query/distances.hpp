#pragma once

// What both kinds of result need to turn keys into distances.

#include "base/views.hpp"
#include "metrics/metrics.hpp"
#include "query/neighbour.hpp"

namespace kith {

/// The key of each point with itself; none if all are 0.
Vector<double> own_keys(ExecutionSpace const& space, Points const& points, Definition definition);

/// Writes a neighbour's index and distance. Returns false if the distance cannot be given.
template <class Distance>
KOKKOS_INLINE_FUNCTION bool report(Definition definition, Neighbour const& neighbour,
                                   std::int64_t& index, Distance& distance) {
  bool const padding = neighbour.index == Neighbour::padding().index;
  index = padding ? -1 : neighbour.index;
  distance = static_cast<Distance>(distance_of(definition, neighbour.key));
  if (padding && distance > 0) {
    distance = HUGE_VALF;
  }
  return padding || is_finite(distance);
}

/// Says why report() returned false.
[[noreturn]] void refuse_distance(Definition definition, std::int64_t query,
                                  Neighbour const& neighbour);

} // namespace kith
