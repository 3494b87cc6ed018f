#include "query/finish.hpp"

#include "query/report.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace kith {
namespace {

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
  Definition const definition = definition_of(request.metric);
  auto const indices = result.indices;
  auto const distances = result.distances;
  std::int64_t fault = 0;
  Kokkos::parallel_reduce(
      "Kith::Select::finish", range(space, count),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & least) {
        if (!report(definition, lists(i / k, skipped + i % k), indices(i / k, i % k),
                    distances(i / k, i % k)) &&
            i < least) {
          least = i;
        }
      },
      Kokkos::Min<std::int64_t>(fault));
  if (fault < count) {
    refuse_distance(
        definition, first_query + fault / k,
        fetch(space, lists.data() + fault / k * request.list_length() + skipped + fault % k));
  }
}

template void finish(ExecutionSpace const&, Request const&, Points const&, std::int64_t,
                     NeighbourLists const&, Neighbours<float> const&);
template void finish(ExecutionSpace const&, Request const&, Points const&, std::int64_t,
                     NeighbourLists const&, Neighbours<double> const&);

} // namespace kith
