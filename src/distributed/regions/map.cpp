#include "distributed/regions/map.hpp"

#include "base/narrow.hpp"
#include "engine/memory_plan.hpp"
#include "metrics/check_values.hpp"

namespace kith::regions {
namespace {

/// `count` rows as float64: one at random from each of that many equal runs.
std::vector<double> sample_rows(ExecutionSpace const& space, Points const& points,
                                std::int64_t count, std::int64_t seed) {
  auto const rows =
      uninitialised<Vector<double>>(space, "Kith::Regions::sample", count * points.columns);
  Kokkos::parallel_for(
      "Kith::Regions::sample", range(space, count), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const row = (i * points.rows + lot_of(seed + i) % points.rows) / count;
        for (std::int64_t column = 0; column < points.columns; ++column) {
          rows[i * points.columns + column] =
              coordinate_of(points, count == points.rows ? i : row, column);
        }
      });
  return fetch(space, rows.data(), count * points.columns);
}

/// The same on all ranks.
std::vector<double> sample_of_all(Distributor const& distributor, Points const& mine) {
  Partition const rows(distributor.comm.gathered(mine.rows));
  std::int64_t const total = rows.whole().count;
  std::int64_t const size = std::min(total, region_sample_size(distributor.comm.size()));
  auto const place_of = [&](std::int64_t row) {
    return size == total ? row
                         : std::llround(static_cast<double>(row) / static_cast<double>(total) *
                                        static_cast<double>(size));
  };
  std::int64_t const first = place_of(rows[distributor.comm.rank()].first);
  std::vector<double> all;
  distributor.comm.together([&] {
    all.resize(narrow<std::size_t>(size * mine.columns));
    std::vector<double> const own = sample_rows(
        distributor.space, mine, place_of(rows[distributor.comm.rank()].end()) - first, first);
    std::copy(own.begin(), own.end(), all.begin() + first * mine.columns);
  });
  distributor.comm.reduce(all, Reduction::sum);
  return all;
}

struct Placed {
  Vector<float> positions;
  bool out_of_range;
};

Placed place(ExecutionSpace const& space, tree::Placement const& placement, Points const& points) {
  auto const positions =
      uninitialised<Vector<float>>(space, "Kith::Regions::positions", points.rows * placement.axes);
  auto const status =
      uninitialised<Vector<tree::PlacementStatus>>(space, "Kith::Regions::status", 1);
  return {positions,
          tree::place_all(space, placement, points, positions.data(), status.data()).out_of_range !=
              0};
}

/// With `HUGE_VALF` it is empty, and with its negative it is all of space.
KOKKOS_INLINE_FUNCTION Box box_from(float low) {
  Box box;
  for (int axis = 0; axis < tree::most_axes; ++axis) {
    box.low[axis] = low;
    box.high[axis] = -low;
  }
  return box;
}

Box joined(Box box, Box const& other) {
  for (int axis = 0; axis < tree::most_axes; ++axis) {
    box.low[axis] = std::min(box.low[axis], other.low[axis]);
    box.high[axis] = std::max(box.high[axis], other.high[axis]);
  }
  return box;
}

Box box_round(ExecutionSpace const& space, Vector<float> const& positions, int axes) {
  std::int64_t const rows = narrow<std::int64_t>(positions.size()) / axes;
  std::int64_t const parts = std::min<std::int64_t>(rows / 256 + 1, space.concurrency());
  auto const boxes = uninitialised<Vector<Box>>(space, "Kith::Regions::boxes", parts);
  Kokkos::parallel_for(
      "Kith::Regions::measure", range(space, parts), KOKKOS_LAMBDA(std::int64_t part) {
        Box box = box_from(HUGE_VALF);
        for (std::int64_t row = part * rows / parts; row < (part + 1) * rows / parts; ++row) {
          for (int axis = 0; axis < axes; ++axis) {
            box.low[axis] = tree::least(box.low[axis], positions[row * axes + axis]);
            box.high[axis] = tree::most(box.high[axis], positions[row * axes + axis]);
          }
        }
        boxes[part] = box;
      });
  std::vector<Box> const all = fetch(space, boxes.data(), parts);
  return std::accumulate(all.begin(), all.end(), box_from(HUGE_VALF), joined);
}

} // namespace

Map::Map(Distributor const& distributor, Points const& references, Options const& options)
    : options_(options) {
  ExecutionSpace const& space = distributor.space;
  std::vector<double> const values = sample_of_all(distributor, references);
  Vector<double> storage;
  References sample;
  distributor.comm.together([&] {
    storage = upload(space, "Kith::Regions::sample", values);
    auto const columns = narrow<std::size_t>(references.columns);
    sample.points = Matrix<double>(storage.data(), values.size() / columns, columns);
    auto const scratch = uninitialised<Vector<double>>(space, "Kith::Regions::scratch",
                                                       tree::most_samples * tree::most_axes);
    view_.placement = tree::choose_placement(space, sample, options, scratch.data());
  });
  // Boxes mean nothing under another placement, and ranks need not round their trigonometry alike.
  view_.placement = distributor.comm.gathered(view_.placement).front();
  distributor.comm.together([&] {
    Vector<float> const positions = place(space, view_.placement, sample.points).positions;
    host_splits_ =
        choose_splits(fetch(space, positions.data(), narrow<std::int64_t>(positions.size())),
                      view_.placement.axes, distributor.comm.size());
    splits_ = upload(space, "Kith::Regions::splits", host_splits_);
    view_.splits = splits_.data();
  });
}

Vector<Address> Map::addresses(ExecutionSpace const& space, Points const& points,
                               std::int64_t first, Role role) const {
  Placed const placed = place(space, view_.placement, points);
  if (placed.out_of_range) {
    check_values(space, points, definition_of(options_, points.type, points.columns), role, first);
  }
  auto addresses = uninitialised<Vector<Address>>(space, "Kith::Regions::addresses", points.rows);
  Split const* const root = view_.splits;
  int const axes = view_.placement.axes;
  Kokkos::parallel_for(
      "Kith::Regions::addresses", range(space, points.rows), KOKKOS_LAMBDA(std::int64_t row) {
        Split const* split = root;
        while (split->ranks > 1) {
          split += split->step_for(placed.positions[row * axes + split->axis], lot_of(first + row));
        }
        addresses[row] = address(split->first_rank, row);
      });
  space.fence();
  return addresses;
}

void Map::measure(Distributor const& distributor, Points const& region) {
  Box mine{};
  distributor.comm.together([&] {
    Placed const placed = place(distributor.space, view_.placement, region);
    mine = placed.out_of_range
               ? box_from(-HUGE_VALF)
               : box_round(distributor.space, placed.positions, view_.placement.axes);
  });
  std::vector<Box> const leaves = distributor.comm.gathered(mine);
  distributor.comm.together([&] {
    std::vector<Box> boxes(host_splits_.size());
    for (std::size_t node = boxes.size(); node-- > 0;) {
      Split const& split = host_splits_[node];
      boxes[node] =
          split.ranks == 1
              ? leaves[narrow<std::size_t>(split.first_rank)]
              : joined(boxes[node + 1], boxes[node + narrow<std::size_t>(split.step_to_second())]);
    }
    boxes_ = upload(distributor.space, "Kith::Regions::boxes", boxes);
    view_.boxes = boxes_.data();
  });
}

} // namespace kith::regions
