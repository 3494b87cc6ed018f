#include "tree/placement.hpp"

#include "base/narrow.hpp"

#include <algorithm>

namespace kith::tree {
namespace {

/// Evenly spread points, embedded, as rows of most_axes.
std::vector<double> sample(ExecutionSpace const& space, Placement const& placement,
                           Points const& points, double* rows) {
  std::int64_t const count = std::min(points.rows, most_samples);
  Kokkos::parallel_for(
      "Kith::Tree::sample", range(space, count), KOKKOS_LAMBDA(std::int64_t i) {
        double point[most_axes];
        placement.read(points, i * points.rows / count, point);
        if (placement.metric == Metric::haversine) {
          Placement::embed(point);
        }
        for (int axis = 0; axis < most_axes; ++axis) {
          rows[i * most_axes + axis] = is_finite(point[axis]) ? point[axis] : 0.0;
        }
      });
  return fetch(space, rows, count * most_axes);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values.empty() ? 1 : values[values.size() / 2];
}

template <bool Plain, int Axes>
void place_as(ExecutionSpace const& space, Placement const& placement, Points const& points,
              float* positions, PlacementStatus* status) {
  Kokkos::parallel_for(
      "Kith::Tree::place", range(space, points.rows), KOKKOS_LAMBDA(std::int64_t row) {
        double point[Axes];
        float position[Axes];
        placement.read(points, row, point);
        if (!is_finite(placement.place<Plain, !Plain>(point, position))) {
          status->out_of_range = 1;
        }
        bool moved = false;
        KITH_EACH
        for (int axis = 0; axis < Axes; ++axis) {
          if (axis < placement.axes) {
            positions[row * placement.axes + axis] = position[axis];
            moved = moved || position[axis] != point[axis];
          }
        }
        if (moved && status->moved == 0) {
          status->moved = 1;
        }
      });
}

} // namespace

bool Placement::widen_range() {
  constexpr double factor = 16;
  if (!periodic || most_boxes >= 0x1p36) {
    return false;
  }
  most_boxes *= factor;
  least_slack *= factor;
  return true;
}

bool rounds_points(Options const& options, ElementType type) {
  return !options.box.empty() || options.metric == Metric::haversine ||
         type == ElementType::float64;
}

int axes_for(Metric metric, std::int64_t columns) {
  switch (metric) {
  case Metric::haversine:
    return 3;
  case Metric::euclidean:
  case Metric::sqeuclidean:
  case Metric::manhattan:
  case Metric::chebyshev:
  case Metric::minkowski:
    return columns <= most_axes ? narrow<int>(columns) : 0;
  default:
    return 0;
  }
}

Placement choose_placement(ExecutionSpace const& space, References const& references,
                           Options const& options, double* scratch) {
  Placement placement;
  Metric const metric = placement.metric = options.metric;
  placement.p = options.p;
  // A Minkowski distance is no less than that of a higher exponent.
  placement.norm = metric == Metric::manhattan ? Norm::sum
                   : metric == Metric::chebyshev || (metric == Metric::minkowski && options.p > 2)
                       ? Norm::largest
                       : Norm::squares;
  placement.columns = narrow<int>(references.points.columns);
  placement.axes = axes_for(metric, placement.columns);
  placement.periodic = !options.box.empty();
  bool const rounds = rounds_points(options, references.points.type);
  placement.rounding = (placement.periodic ? 11 : rounds ? 1.1 : 0) * roundoff;

  std::vector<double> const rows = sample(space, placement, references.points, scratch);
  std::vector<double> deviations;
  double box_sum = 0;
  for (std::size_t axis = 0; axis < narrow<std::size_t>(placement.axes); ++axis) {
    std::vector<double> values;
    for (std::size_t i = axis; i < rows.size(); i += most_axes) {
      values.push_back(rows[i]);
    }
    double const middle = median(values);
    for (double const value : values) {
      if (value != middle) {
        deviations.push_back(std::abs(value - middle));
      }
    }
    placement.centre[axis] = rounds ? middle : 0;
    placement.box[axis] = placement.periodic ? options.box[axis % options.box.size()] : 0;
    box_sum += placement.box[axis];
  }
  int const exponent = std::clamp(std::ilogb(median(deviations)), -900, 900);
  // The least slack is absolute, so finer float64 clumps need their spread brought near 1.
  bool const scales = std::abs(exponent) > 20 || references.points.type == ElementType::float64;
  placement.scale = scales ? std::ldexp(1.0, -exponent) : 1;
  for (int axis = 0; axis < most_axes; ++axis) {
    double const side = std::min(placement.box[axis] * placement.scale, double{FLT_MAX});
    placement.sides[axis] = placement.box[axis] > 0 ? static_cast<float>(side) : FLT_MAX;
  }
  double const embedding = metric == Metric::haversine ? metrics::Haversine::embedding_error : 0;
  // A box whose positions would be clamped makes every point out of range.
  placement.least_slack = box_sum * placement.scale <= Placement::farthest
                              ? 0x1p-60 + (0x1p-38 * box_sum + 2 * embedding) * placement.scale
                              : NAN;
  return placement;
}

PlacementStatus place_all(ExecutionSpace const& space, Placement const& placement,
                          Points const& points, float* positions, PlacementStatus* status) {
  Kokkos::deep_copy(space, Vector<char>(reinterpret_cast<char*>(status), sizeof *status), char{0});
  if (placement.axes <= 3 && !placement.periodic && placement.metric != Metric::haversine) {
    place_as<true, 3>(space, placement, points, positions, status);
  } else {
    place_as<false, most_axes>(space, placement, points, positions, status);
  }
  return fetch(space, status);
}

} // namespace kith::tree
