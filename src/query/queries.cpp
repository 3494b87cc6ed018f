#include "query/queries.hpp"

namespace kith {
namespace {

template <class T, class Values>
Vector<T> gather_values(ExecutionSpace const& space, Values const& values, std::int64_t const* rows,
                        std::int64_t count) {
  auto gathered = uninitialised<Vector<T>>(space, "Kith::Queries::values", count);
  Kokkos::parallel_for(
      "Kith::Queries::gather", range(space, count),
      KOKKOS_LAMBDA(std::int64_t i) { gathered[i] = values[rows != nullptr ? rows[i] : i]; });
  return gathered;
}

} // namespace

void OwnedQueries::hold(OwnedPoints its_points) {
  points_ = std::move(its_points);
  view.points = points_.points;
}

void OwnedQueries::hold_groups(Vector<std::int64_t> const& its_groups) {
  groups_ = its_groups;
  view.groups = groups_.data();
}

void OwnedQueries::hold_thresholds(Vector<double> const& its_thresholds) {
  thresholds_ = its_thresholds;
  view.thresholds = thresholds_.data();
}

void OwnedQueries::hold_selves(Vector<std::int64_t> const& its_selves) {
  selves_ = its_selves;
  view.selves = {-1, selves_.data()};
}

Vector<std::int64_t> indices_of(ExecutionSpace const& space, Selves const& selves,
                                std::int64_t count) {
  return gather_values<std::int64_t>(space, selves, nullptr, count);
}

OwnedQueries gather(ExecutionSpace const& space, Queries const& queries, std::int64_t const* rows,
                    std::int64_t count) {
  OwnedPoints const points(space, "Kith::Queries::points", queries.points.type, count,
                           queries.points.columns);
  gather_rows(space, queries.points, rows, points);
  OwnedQueries gathered;
  gathered.hold(points);
  if (queries.groups != nullptr) {
    gathered.hold_groups(gather_values<std::int64_t>(space, queries.groups, rows, count));
  }
  if (queries.thresholds != nullptr) {
    gathered.hold_thresholds(gather_values<double>(space, queries.thresholds, rows, count));
  }
  if (queries.selves.exist()) {
    gathered.hold_selves(gather_values<std::int64_t>(space, queries.selves, rows, count));
  }
  return gathered;
}

} // namespace kith
