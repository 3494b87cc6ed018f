#pragma once

#include "support/answer.hpp"
#include "support/point_set.hpp"

#include <kith/points.hpp>
#include <kith/result.hpp>

namespace kith::test {

/// The set where it lies, in host memory.
inline Points points_of(PointSet const& set) {
  return {set.bytes().data(), set.type(), set.rows(), set.columns()};
}

/// A copy of a result on the host.
template <class Distance>
Answer answer_of(Neighbours<Distance> const& neighbours) {
  auto const indices = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, neighbours.indices);
  auto const distances =
      Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, neighbours.distances);
  return {static_cast<std::int64_t>(indices.extent(1)),
          {indices.data(), indices.data() + indices.size()},
          {distances.data(), distances.data() + distances.size()},
          std::is_same_v<Distance, float>};
}

} // namespace kith::test
