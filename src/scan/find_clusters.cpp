#include "scan/find_clusters.hpp"

#include "metrics/wide_rows.hpp"

#include <algorithm>
#include <cmath>

namespace kith {
namespace {

constexpr std::int64_t most_samples = 2048;
constexpr std::int64_t least_samples = 64;
constexpr std::int64_t sample_values = 1 << 20;
constexpr std::size_t most_groups = 512;
/// Smaller clusters flood no list.
constexpr std::int64_t least_members = 3;
constexpr std::int64_t least_rows = 1024;
/// As parts of a point's distance from the normalisation's centre: how near others must be to join
/// it, and how large a ball may be.
constexpr double joining_distance = 0.25;
constexpr double most_radius = 0.5;
/// Within this, no key of points in a ball overflows, and none underflows by enough to count.
constexpr double most_size = 0x1p400;

/// Sampled rows near the first of them.
struct Group {
  std::vector<double const*> rows;
  double reach;
};

/// The distance between two rows, or anything above `enough` if it is greater than that.
double distance(double const* a, double const* b, std::size_t columns, double enough = HUGE_VAL) {
  double sum = 0;
  for (std::size_t first = 0; first < columns && sum <= enough * enough; first += lanes) {
    ProductSum pack;
    for (int lane = 0; lane < lanes; ++lane, ++a, ++b) {
      pack.add(lane, (*a - *b) * (*a - *b));
    }
    sum += pack.total();
  }
  return std::sqrt(sum);
}

std::vector<Group> group_rows(std::vector<double> const& sample,
                              std::vector<double> const& origin) {
  std::size_t const columns = origin.size();
  std::vector<Group> groups;
  for (std::size_t first = 0; first < sample.size(); first += columns) {
    double const* const row = &sample[first];
    auto const near = std::find_if(groups.begin(), groups.end(), [&](Group const& group) {
      return distance(row, group.rows.front(), columns, group.reach) < group.reach;
    });
    if (near != groups.end()) {
      near->rows.push_back(row);
    } else if (groups.size() < most_groups) {
      groups.push_back({{row}, joining_distance * distance(row, origin.data(), columns)});
    }
  }
  return groups;
}

Cluster cluster_of(Group const& group, std::size_t columns) {
  auto const count = static_cast<double>(group.rows.size());
  double const weight = 1 / count;
  Cluster cluster{std::vector<double>(columns), 0, group.reach / joining_distance * most_radius};
  for (double const* const row : group.rows) {
    for (std::size_t i = 0; i < columns; ++i) {
      cluster.centre[i] += row[i] * weight;
    }
  }
  for (double const* const row : group.rows) {
    cluster.width += std::pow(distance(row, cluster.centre.data(), columns), 2) / count;
  }
  cluster.width = std::sqrt(cluster.width);
  return cluster;
}

} // namespace

std::vector<Cluster> find_clusters(ExecutionSpace const& space, References const& references,
                                   Normalisation const& normalisation, std::int64_t spare_bytes) {
  std::int64_t const rows = references.points.rows;
  std::int64_t const width = round_up(references.points.columns, lanes);
  auto const columns = static_cast<std::size_t>(width);
  std::int64_t const count =
      std::min({rows, std::clamp(sample_values / width, least_samples, most_samples),
                spare_bytes / (3 * WideRows::bytes(width))}); // It is copied twice.
  if (count < least_members) {
    return {};
  }
  std::vector<double> const sample = sample_rows(space, references, count);

  std::vector<Cluster> clusters;
  for (Group const& group :
       group_rows(sample, fetch(space, normalisation.centres.view.wide, width))) {
    auto const members = static_cast<std::int64_t>(group.rows.size());
    if (members >= least_members && members * rows >= least_rows * count) {
      clusters.push_back(cluster_of(group, columns));
    }
  }
  for (Cluster& cluster : clusters) {
    for (Cluster const& other : clusters) {
      if (&other != &cluster) {
        double const apart =
            distance(cluster.centre.data(), other.centre.data(), columns, 2 * cluster.radius);
        cluster.radius = std::min(cluster.radius, apart / 2);
      }
    }
    cluster.radius *= 1 - 2 * cluster_margin;
  }
  // A query's neighbours are about two widths from the centre.
  auto const is_useless = [](Cluster const& cluster) {
    return !(cluster.width > 1 / most_size && cluster.radius > 2 * cluster.width &&
             cluster.radius < most_size);
  };
  clusters.erase(std::remove_if(clusters.begin(), clusters.end(), is_useless), clusters.end());
  return clusters;
}

} // namespace kith
