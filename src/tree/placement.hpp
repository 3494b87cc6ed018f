#pragma once

// How points become float32 positions, and what an estimate from those says about a key.
// docs/tree.md derives the margins.

#include "metrics/references.hpp"
#include "tree/lanes.hpp"

namespace kith::tree {

/// How an estimate combines the gaps along the axes.
enum class Norm { squares, sum, largest };

/// The axes of the tree for this metric and number of columns, or 0 if there can be none.
int axes_for(Metric metric, std::int64_t columns);

/// Whether positions differ from points by more than a scale. Only then can there be fine boxes.
bool rounds_points(Options const& options, ElementType type);

/// Within ±`bound`, even if it was NaN.
KOKKOS_FORCEINLINE_FUNCTION double clamped(double value, double bound) {
  return least(most(value, -bound), bound);
}

struct Placement {
  /// Positions are clamped to this, so that every estimate is finite.
  static constexpr double farthest = 0x1p60;
  static constexpr double farthest_finely = 0x1p500;

  Metric metric = Metric::euclidean;
  Norm norm = Norm::squares;
  int columns = 0;
  int axes = 0;
  bool periodic = false;
  double p = 2;
  double scale = 1;    ///< A power of two.
  double rounding = 0; ///< A query's slack for each unit of its position.
  double least_slack = 0;
  double most_boxes = 0x1p12; ///< From the centre, for a point that is in range.
  double centre[most_axes] = {};
  double box[most_axes] = {};  ///< 0 for an open axis.
  float sides[most_axes] = {}; ///< The box scaled; FLT_MAX for an open axis.

  /// Takes in points that are more boxes away, for more slack. Returns false if it cannot.
  bool widen_range();

  /// Reads a point, with zeros after its last column.
  template <int Axes>
  KOKKOS_FORCEINLINE_FUNCTION void read(Points const& points, std::int64_t row,
                                        double (&point)[Axes]) const {
    with_elements(points.data, points.type, [&](auto const* values) {
      KITH_EACH
      for (int i = 0; i < Axes; ++i) {
        point[i] =
            i < columns ? widen(values[row * points.row_stride + i * points.column_stride]) : 0.0;
      }
    });
  }

  /// Puts a latitude and a longitude on the unit sphere, or else makes them NaN.
  KOKKOS_INLINE_FUNCTION static void embed(double* point) {
    Pack<double> pack{{point[0], point[1]}};
    metrics::Haversine::embed(pack);
    point[2] = metrics::Haversine::admits(point[0], 0) ? pack.value[2] : NAN;
    point[0] = pack.value[0];
    point[1] = pack.value[1];
  }

  /// Gives a point its position, and returns its slack as a query. That is NaN, and the position
  /// means nothing, if the point is out of range. `Plain` promises that there is no sphere.
  template <bool Plain, bool Periodic, int Axes>
  KOKKOS_FORCEINLINE_FUNCTION double place(double const (&point)[Axes],
                                           float (&position)[Axes]) const {
    double embedded[Axes];
    KITH_EACH
    for (int i = 0; i < Axes; ++i) {
      embedded[i] = point[i];
    }
    if constexpr (!Plain) {
      if (metric == Metric::haversine) {
        embed(embedded);
      }
    }
    double slack = least_slack;
    KITH_EACH
    for (int i = 0; i < Axes; ++i) {
      position[i] = 0;
      if (Plain || i < axes) {
        double value = embedded[i] - centre[i];
        bool out_of_range = !is_finite(embedded[i]);
        if (Periodic && box[i] > 0) {
          out_of_range = out_of_range || !(::fabs(value) / box[i] <= most_boxes);
          value = wrap(value, box[i]);
        }
        value = out_of_range ? 0.0 : clamped(value * scale, farthest);
        position[i] = static_cast<float>(value);
        slack += out_of_range ? NAN : ::fabs(value - position[i]) + rounding * ::fabs(value);
      }
    }
    return slack;
  }

  /// The position in float64. An open axis is not centred, since that would round.
  template <bool Plain, int Axes>
  KOKKOS_FORCEINLINE_FUNCTION void place_finely(double const (&point)[Axes],
                                                double (&position)[Axes]) const {
    KITH_EACH
    for (int i = 0; i < Axes; ++i) {
      position[i] = !Plain && box[i] > 0 ? wrap(point[i] - centre[i], box[i]) : point[i];
    }
    if constexpr (!Plain) {
      if (metric == Metric::haversine) {
        embed(position);
      }
    }
    KITH_EACH
    for (double& value : position) {
      value = clamped(value * scale, farthest_finely);
    }
  }

  KOKKOS_INLINE_FUNCTION void read_finely(Points const& points, std::int64_t row,
                                          double (&position)[most_axes]) const {
    double point[most_axes];
    read(points, row, point);
    place_finely<false>(point, position);
  }

  /// Every reference with at most this key, and every box round one, has a lower estimate.
  KOKKOS_FORCEINLINE_FUNCTION Bits limit_for(double key, double slack) const {
    double reach = most(key, 0.0);
    if (norm == Norm::squares && metric != Metric::minkowski) {
      reach = ::sqrt(metric == Metric::haversine ? reach / metrics::Haversine::key_factor : reach) +
              0x1p-530;
    }
    reach = (reach * scale + slack) * (1 + 0x1p-19);
    double const limit = norm == Norm::squares ? reach * reach : reach;
    return limit < FLT_MAX ? same_bits<Bits>(static_cast<float>(limit)) : infinite;
  }

  /// A reference whose position is nearer than this has at most this key. A Minkowski distance
  /// needs a norm that is no less. It is too short to reach a clamped position from afar.
  KOKKOS_FORCEINLINE_FUNCTION double sure_reach(double key, double slack) const {
    double reach = most(key, 0.0);
    if (norm == Norm::squares && metric != Metric::minkowski) {
      reach = ::sqrt(metric == Metric::haversine ? reach / metrics::Haversine::key_factor : reach);
    }
    return least((reach - 0x1p-530) * scale * (1 - 0x1p-19) - slack, farthest / 4) * (1 - 0x1p-19);
  }
};

inline constexpr std::int64_t most_samples = 127;

/// Centres and scales by a sample of the references, so that outliers do not matter. `scratch` has
/// room for most_samples rows of most_axes.
Placement choose_placement(ExecutionSpace const& space, References const& references,
                           Options const& options, double* scratch);

struct PlacementStatus {
  int out_of_range; ///< Set if a point is.
  int moved;        ///< Set if a position differs from its point.
};

/// Writes the positions as contiguous rows. `status` is scratch on the device.
PlacementStatus place_all(ExecutionSpace const& space, Placement const& placement,
                          Points const& points, float* positions, PlacementStatus* status);

} // namespace kith::tree
