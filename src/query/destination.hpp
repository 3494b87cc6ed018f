#pragma once

#include "metrics/metrics.hpp"
#include "query/pool.hpp"
#include "query/queries.hpp"

#include <kith/result.hpp>

#include <optional>

namespace kith {

/// The rows of a result of k neighbours. Writing them at once saves two passes over lists, and the
/// memory for those.
struct FinalRows {
  std::int64_t* indices = nullptr;
  float* narrow_distances = nullptr; ///< One of these two is null.
  double* wide_distances = nullptr;
  std::int64_t k = 0;
  bool self_first = false;
  Definition definition; ///< Of the plain variant.
};

/// The length of the lists to search for: one more than k where a query's own row is taken out.
inline std::int64_t list_length(std::int64_t k, std::optional<Self> self) {
  return self == Self::exclude ? k + 1 : k;
}

/// Where a search leaves each query's neighbours. The `length` nearest go to `lists`, which keep a
/// query's own row, or to `rows`. Those within its threshold go to `pool`, without its own row.
struct Destination {
  Kind kind = Kind::nearest;
  std::int64_t length = 0;
  Neighbour* lists = nullptr;
  FinalRows rows{};
  Pool pool{};

  Destination() = default;
  explicit Destination(NeighbourLists const& to)
      : length(static_cast<std::int64_t>(to.extent(1))), lists(to.data()) {}
  explicit Destination(Pool const& to) : kind(Kind::within), pool(to) {}
  template <class Distance>
  Destination(Neighbours<Distance> const& result, Metric metric, std::optional<Self> self) {
    rows.indices = result.indices.data();
    if constexpr (std::is_same_v<Distance, float>) {
      rows.narrow_distances = result.distances.data();
    } else {
      rows.wide_distances = result.distances.data();
    }
    rows.k = static_cast<std::int64_t>(result.indices.extent(1));
    rows.self_first = self == Self::first;
    rows.definition = definition_of(metric);
    length = list_length(rows.k, self);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_nearest() const { return kind == Kind::nearest; }
  bool is_final() const { return rows.k > 0; }

  /// The same for the queries from `first` on.
  Destination from(std::int64_t first) const {
    Destination rest = *this;
    auto const advance = [](auto*& pointer, std::int64_t by) {
      pointer += pointer != nullptr ? by : 0;
    };
    advance(rest.lists, first * length);
    advance(rest.rows.indices, first * rows.k);
    advance(rest.rows.narrow_distances, first * rows.k);
    advance(rest.rows.wide_distances, first * rows.k);
    advance(rest.pool.counts, first);
    advance(rest.pool.starts, first);
    return rest;
  }
};

/// The bytes of a list of neighbours.
inline std::int64_t list_bytes(std::int64_t length) {
  return length * std::int64_t{sizeof(Neighbour)};
}

} // namespace kith
