#include "select/finish.hpp"

#include "core/transfer.hpp"
#include "core/wide_rows.hpp"
#include "metrics/metrics.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace kith {
namespace {

constexpr std::int64_t slab_bytes = 1 << 20;

template <class Key>
void write_own_keys(ExecutionSpace const& space, WideRows const& rows, double* keys) {
  Kokkos::parallel_for(
      "Kith::Select::own_keys", range(space, rows.count), KOKKOS_LAMBDA(std::int64_t i) {
        keys[i] = key_of<Key>(rows[i], rows.length(i), rows.row(i), 1);
      });
}

/// The key of each point with itself.
Vector<double> own_keys(ExecutionSpace const& space, Points const& points, Metric metric) {
  auto keys = uninitialised<Vector<double>>(space, "Kith::Select::own_keys", points.rows);
  std::int64_t const row_bytes = WideRows::bytes(points.columns);
  std::int64_t const step = std::min(points.rows, divide_up(slab_bytes, row_bytes));
  Workspace staging("Kith::Select::staging");
  Workspace workspace("Kith::Select::workspace");
  for (std::int64_t first = 0; first < points.rows; first += step) {
    Points const slab =
        stage(space, points.slice(first, std::min(step, points.rows - first)), staging);
    workspace.reset(space, step * row_bytes + Workspace::alignment);
    WideRows const rows = widen_rows(space, slab, {0, slab.rows}, metric, workspace);
    visit(metric,
          [&](auto key) { write_own_keys<decltype(key)>(space, rows, keys.data() + first); });
  }
  space.fence();
  return keys;
}

/// Takes each query's own row out of its list, or else the last. With `keys`, puts it first.
void place_self(ExecutionSpace const& space, NeighbourLists const& lists, std::int64_t first_query,
                double const* keys) {
  auto const last = static_cast<std::int64_t>(lists.extent(1)) - 1;
  Kokkos::parallel_for(
      "Kith::Select::place_self", range(space, static_cast<std::int64_t>(lists.extent(0))),
      KOKKOS_LAMBDA(std::int64_t query) {
        Neighbour* const list = &lists(query, 0);
        std::int64_t place = 0;
        while (place < last && list[place].index != first_query + query) {
          ++place;
        }
        for (; place > 0; --place) {
          list[place] = list[place - 1];
        }
        list[0] = {keys != nullptr ? keys[query] : 0.0, first_query + query};
      });
}

} // namespace

void Request::check(std::int64_t references) const {
  if (k < 1) {
    throw Error(fmt::format("k is {}, but it must be at least 1.", k));
  }
  if (self == Self::exclude && k >= references) {
    throw Error(fmt::format("k is {}, but each of the {} references has only {} others. Lower k.",
                            k, references, std::max<std::int64_t>(references - 1, 0)));
  }
  if (k > references) {
    throw Error(fmt::format("k is {}, but there are only {} references. Lower k.", k, references));
  }
}

void check_dimensions(std::int64_t references, std::int64_t queries) {
  if (references != queries) {
    throw Error(fmt::format("the queries have {} columns, but the references have {}.", queries,
                            references));
  }
}

template <class Distance>
void finish(ExecutionSpace const& space, Request const& request, Points const& queries,
            std::int64_t first_query, NeighbourLists const& lists,
            Neighbours<Distance> const& result) {
  Vector<double> keys;
  if (request.self == Self::first) {
    keys = own_keys(space, queries, request.metric);
  }
  if (request.self) {
    place_self(space, lists, first_query, keys.data());
  }
  std::int64_t const k = request.k;
  std::int64_t const skipped = request.list_length() - k;
  std::int64_t const count = static_cast<std::int64_t>(lists.extent(0)) * k;
  Metric const metric = request.metric;
  auto const indices = result.indices;
  auto const distances = result.distances;
  std::int64_t fault = 0;
  Kokkos::parallel_reduce(
      "Kith::Select::finish", range(space, count),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & least) {
        Neighbour const neighbour = lists(i / k, skipped + i % k);
        auto const distance = static_cast<Distance>(distance_of(metric, neighbour.key));
        indices(i / k, i % k) = neighbour.index;
        distances(i / k, i % k) = distance;
        least = !is_finite(distance) && i < least ? i : least;
      },
      Kokkos::Min<std::int64_t>(fault));
  if (fault >= count) {
    return;
  }
  Neighbour const neighbour =
      fetch(space, lists.data() + fault / k * request.list_length() + skipped + fault % k);
  std::string const pair =
      fmt::format("query {} and reference {}", first_query + fault / k, neighbour.index);
  if (!is_finite(neighbour.key)) {
    throw Error(fmt::format("the key of {} overflows float64. Rescale the data.", pair));
  }
  throw Error(fmt::format("the distance of {} is {:g}, beyond float32. Ask for float64 distances: "
                          "--distance-type float64, or kith::Index<double>.",
                          pair, distance_of(metric, neighbour.key)));
}

template void finish(ExecutionSpace const&, Request const&, Points const&, std::int64_t,
                     NeighbourLists const&, Neighbours<float> const&);
template void finish(ExecutionSpace const&, Request const&, Points const&, std::int64_t,
                     NeighbourLists const&, Neighbours<double> const&);

} // namespace kith
