#include "query/distances.hpp"

#include "base/transfer.hpp"
#include "metrics/inspect.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace kith {
namespace {

constexpr std::int64_t slab_bytes = 1 << 20;

/// `points` are contiguous rows on the device.
void write_own_keys(ExecutionSpace const& space, Points const& points, Definition definition,
                    double* keys) {
  bool const product = form_of(definition) == Form::product;
  Kokkos::parallel_for(
      "Kith::Select::own_keys", range(space, points.rows), KOKKOS_LAMBDA(std::int64_t i) {
        Row const row = row_of(points, i);
        if (product) {
          ProductSum sum;
          for_each_shifted(row, 0, [&](int lane, double value) { sum.add(lane, value, value); });
          keys[i] = -sum.total();
        } else {
          keys[i] = inspect(definition, row).statistics.norm == 0 ? 1 : 0;
        }
      });
}

} // namespace

Vector<double> own_keys(ExecutionSpace const& space, Points const& points, Definition definition) {
  if (!visit(definition, [](auto it) { return it.may_lack_direction || it.largest_first; })) {
    return {};
  }
  auto keys = uninitialised<Vector<double>>(space, "Kith::Finish::own_keys", points.rows);
  std::int64_t const step =
      std::min(points.rows, divide_up(slab_bytes, bytes_of(points.slice(0, 1))));
  auto const slab =
      uninitialised<Vector<char>>(space, "Kith::Select::slab", bytes_of(points.slice(0, step)));
  for (std::int64_t first = 0; first < points.rows; first += step) {
    Points const part = points.slice(first, std::min(step, points.rows - first));
    write_own_keys(space, copy_to_device(space, part, slab.data()), definition,
                   keys.data() + first);
  }
  space.fence();
  return keys;
}

void refuse_distance(Definition definition, std::int64_t query, Neighbour const& neighbour) {
  std::string const pair = fmt::format("query {} and reference {}", query, neighbour.index);
  if (definition.number == definition_of(Metric::braycurtis).number && neighbour.key == HUGE_VAL) {
    throw Error(fmt::format("the braycurtis distance of {} is infinite, as one is minus the other. "
                            "Lower k, or use another metric.",
                            pair));
  }
  if (!is_finite(neighbour.key)) {
    throw Error(fmt::format("the key of {} overflows float64. Rescale the data.", pair));
  }
  throw Error(fmt::format("the distance of {} is {:g}, beyond float32. Ask for float64 distances: "
                          "--distance-type float64, or kith::Index<double>.",
                          pair, distance_of(definition, neighbour.key)));
}

} // namespace kith
