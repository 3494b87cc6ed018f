// Which ranks a query's ball reaches.

#include "distributed/regions/map.hpp"

#include "query/within.hpp"
#include "tree/geometry.hpp"

namespace kith::regions {
namespace {

struct Balls {
  MapView map;
  Points queries;
  double const* thresholds;
  int skipped;

  template <class Geometry, class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_rank(std::int64_t query,
                                                 Function const& function) const {
    tree::Placement const& placement = map.placement;
    double point[Geometry::axes];
    float position[Geometry::axes];
    placement.read(queries, query, point);
    double const slack = Geometry::place(placement, point, position);
    tree::Bits const limit =
        is_finite(slack) ? placement.limit_for(thresholds[query], slack) : tree::infinite;
    for (int node = 0; node < map.splits->nodes();) {
      Split const& split = map.splits[node];
      Box const& box = map.boxes[node];
      float estimate = 0;
      Geometry::for_each_axis(placement, [&](int axis, auto const& add) {
        estimate = add(estimate, Geometry::gap(position[axis], position[axis], box.low[axis],
                                               box.high[axis], placement.sides[axis]));
      });
      bool const reaches = same_bits<tree::Bits>(estimate) < limit;
      if (reaches && split.ranks == 1 && split.first_rank != skipped) {
        function(split.first_rank);
      }
      node += reaches ? 1 : split.nodes();
    }
  }
};

template <class Geometry>
void count_addresses(ExecutionSpace const& space, Balls const& balls, std::int64_t* counts) {
  Kokkos::parallel_for(
      "Kith::Regions::count_addresses", range(space, balls.queries.rows),
      KOKKOS_LAMBDA(std::int64_t query) {
        std::int64_t count = 0;
        balls.template for_each_rank<Geometry>(query, [&](int /*rank*/) { ++count; });
        counts[query] = count;
      });
}

/// Writes the addresses that have the numbers `first` to `end`.
template <class Geometry>
void list_addresses(ExecutionSpace const& space, Balls const& balls, std::int64_t const* offsets,
                    std::int64_t first, std::int64_t end, Address* addresses) {
  Kokkos::parallel_for(
      "Kith::Regions::list_addresses", range(space, balls.queries.rows),
      KOKKOS_LAMBDA(std::int64_t query) {
        std::int64_t number = offsets[query];
        if (tree::most(number, first) < tree::least(offsets[query + 1], end)) {
          balls.template for_each_rank<Geometry>(query, [&](int rank) {
            if (number >= first && number < end) {
              addresses[number - first] = address(rank, query);
            }
            ++number;
          });
        }
      });
}

} // namespace

void Map::for_each_route(Distributor const& distributor, Points const& queries,
                         double const* thresholds, int skipped, std::int64_t most,
                         std::function<void(Route const&)> const& travel) const {
  ExecutionSpace const& space = distributor.space;
  Balls const balls{view_, queries, thresholds, skipped};
  Vector<std::int64_t> offsets;
  Range all;
  distributor.comm.together([&] {
    offsets =
        uninitialised<Vector<std::int64_t>>(space, "Kith::Regions::offsets", queries.rows + 1);
    tree::with_geometry(view_.placement, false, [&](auto geometry) {
      count_addresses<decltype(geometry)>(space, balls, offsets.data());
    });
    all.count = counts_to_offsets(space, offsets);
  });
  std::int64_t const steps =
      distributor.comm.reduced(divide_up(all.count, most), Reduction::maximum);
  for (std::int64_t step = 0; step < steps; ++step) {
    Range const numbers = all.part(step, divide_up(all.count, steps));
    Vector<Address> addresses;
    distributor.comm.together([&] {
      addresses = uninitialised<Vector<Address>>(space, "Kith::Regions::addresses", numbers.count);
      tree::with_geometry(view_.placement, false, [&](auto geometry) {
        list_addresses<decltype(geometry)>(space, balls, offsets.data(), numbers.first,
                                           numbers.end(), addresses.data());
      });
    });
    Route const route(distributor, std::exchange(addresses, {}));
    route.for_each_part(distributor, most,
                        [&](Route const& part, Spans const& /*arrivals*/) { travel(part); });
  }
}

} // namespace kith::regions
