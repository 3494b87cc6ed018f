#pragma once

#include "base/transfer.hpp"

namespace kith {

/// In a self-search, the index that each query has as a reference.
struct Selves {
  std::int64_t first = -1;               ///< If not negative, the indices count up from it.
  std::int64_t const* indices = nullptr; ///< Or else these, on the device; -1 for none.

  KOKKOS_FORCEINLINE_FUNCTION bool exist() const { return first >= 0 || indices != nullptr; }
  /// -1 if the query is no reference.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](std::int64_t query) const {
    return first >= 0 ? first + query : indices != nullptr ? indices[query] : -1;
  }
  Selves from(std::int64_t query) const {
    return {first >= 0 ? first + query : first, indices != nullptr ? indices + query : nullptr};
  }
};

/// Some queries, and what is known of each. All but the points is on the device, or null.
struct Queries {
  Points points;
  std::int64_t first = 0; ///< The number by which errors name the first.
  std::int64_t const* groups = nullptr;
  /// Keys above which neighbours are of no interest. A radius search has them.
  double const* thresholds = nullptr;
  Selves selves{};

  std::int64_t count() const { return points.rows; }
  Queries slice(Range rows) const {
    return {points.slice(rows.first, rows.count), first + rows.first,
            groups != nullptr ? groups + rows.first : nullptr,
            thresholds != nullptr ? thresholds + rows.first : nullptr, selves.from(rows.first)};
  }
};

/// Queries with the memory that they point to.
struct OwnedQueries {
  /// Makes `view` point to these.
  void hold(OwnedPoints its_points);
  void hold_groups(Vector<std::int64_t> const& its_groups);
  void hold_thresholds(Vector<double> const& its_thresholds);
  void hold_selves(Vector<std::int64_t> const& its_selves);

  Queries view;

private:
  OwnedPoints points_;
  Vector<std::int64_t> groups_;
  Vector<double> thresholds_;
  Vector<std::int64_t> selves_;
};

/// The index of each query as a reference, as an array.
Vector<std::int64_t> indices_of(ExecutionSpace const& space, Selves const& selves,
                                std::int64_t count);

/// A copy of the `count` queries that `rows`, on the device, lists. Their points are on the device.
OwnedQueries gather(ExecutionSpace const& space, Queries const& queries, std::int64_t const* rows,
                    std::int64_t count);

} // namespace kith
