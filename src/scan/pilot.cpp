#include "scan/pilot.hpp"

#include "scan/exhaustive.hpp"

#include <algorithm>
#include <cmath>

namespace kith {
namespace {

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

} // namespace

Pilot run_pilot(Search search, Normalisation const& normalisation) {
  ExecutionSpace const& space = search.space;
  Points const& points = search.references.points;
  constexpr std::int64_t k = pilot_neighbours;
  Workspace own("Kith::Pilot::lists");
  own.reset(space, (pilot_queries + pilot_rows) * 8 + pilot_queries * list_bytes(k) +
                       3 * Workspace::alignment);
  auto* const rows = own.take<std::int64_t>(pilot_queries + pilot_rows);
  Scramble const scramble(points.rows);
  Kokkos::parallel_for(
      "Kith::Pilot::sample", range(space, pilot_queries + pilot_rows),
      KOKKOS_LAMBDA(std::int64_t i) { rows[i] = scramble.row_at(i); });
  OwnedQueries const queries = gather(space, {points}, rows, pilot_queries);
  NeighbourLists const lists = own.take<Neighbour>(pilot_queries, k);
  search.queries = queries.view;
  search.destination = Destination(lists);
  search.subsets = {rows + pilot_queries, pilot_rows};
  search.eligibility = {};
  search.eligibility.fraction = static_cast<double>(pilot_rows) / static_cast<double>(points.rows);
  run_exhaustive_round(search, {0, pilot_queries}, own.take<RoundStatus>(1));

  double const key_factor =
      visit(search.references.definition, [](auto metric) { return metric.key_factor; });
  std::vector<Neighbour> const found = fetch(space, lists.data(), pilot_queries * k);
  std::vector<double> dimensions;
  std::vector<double> distances;
  for (auto list = found.begin(); list != found.end(); list += k) {
    // Hill's estimate. Keys are squares.
    double logarithms = 0;
    for (std::int64_t i = 0; i + 1 < k; ++i) {
      logarithms += std::log(list[k - 1].key / list[i].key) / 2;
    }
    if (logarithms > 0 && is_finite(logarithms)) {
      dimensions.push_back(static_cast<double>(k - 1) / logarithms);
      distances.push_back(std::sqrt(list[k - 1].key / key_factor));
    }
  }
  if (2 * dimensions.size() <
      pilot_queries) { // Most are copies or ties, of which it tells nothing.
    return {};
  }
  return {std::min(median_of(dimensions), static_cast<double>(points.columns)),
          static_cast<double>(k) / pilot_rows, median_of(distances), normalisation.usual_norm,
          normalisation.usual_peak};
}

} // namespace kith
