#include "tree/costs.hpp"

#include "tree/task.hpp"

#include <algorithm>
#include <cmath>

namespace kith::tree {
namespace {

/// A search, in the terms of the costs.
struct Terms {
  Terms(Shape const& shape, Metric metric)
      : n(static_cast<double>(std::max<std::int64_t>(shape.eligible(), 1))),
        m(static_cast<double>(std::max<std::int64_t>(shape.queries, 1))),
        k(static_cast<double>(shape.k)), axes(axes_for(metric, shape.dimension)),
        restricted(shape.fraction < 1 ? static_cast<double>(shape.references) : 0),
        squares(metric != Metric::manhattan && metric != Metric::minkowski),
        plain(axes <= 3 && shape.fraction == 1 &&
              (metric == Metric::euclidean || metric == Metric::sqeuclidean)),
        takes_keys(shape.k > most_selected || metric == Metric::minkowski) {}

  double n; ///< A walk meets only eligible references.
  double m, k, axes;
  double restricted; ///< The references that an EligibleTree is made from, if one is.
  bool squares, plain, takes_keys;
};

double gpu_cost(Terms const& terms) {
  auto const [n, m, k, axes, restricted, squares, plain, takes_keys] = terms;
  double const walk =
      (plain ? 1 : 1.35) * std::pow(squares ? 1.68 : 1.8, axes - 3) *
      std::pow(std::log2(std::max(n, restricted / 64) + 1) / 20, 1.44 + 0.38 * axes) *
      (1.17 + std::min(k, n) / 22);
  double const heaping = takes_keys ? 0.013 * k : 0;
  // A thread's walk takes as long however few there are, so few queries favour the scan.
  double const waiting = 1.17e5 + 1820 * std::sqrt(std::min(m, 32768.0));
  double const restricting = restricted > 0 ? 3e5 + 0.1 * restricted : 0;
  return 1e5 + restricting + (walk + heaping) * waiting + m * (2.27 * walk + 48 * heaping);
}

double cpu_cost(Terms const& terms, double cores) {
  auto const [n, m, k, axes, restricted, squares, plain, takes_keys] = terms;
  // Queries that lie far apart have no walk in common, and find nothing in the cache.
  double const apart = std::sqrt(std::clamp(n / m / 5, 1.0, 150.0));
  double const walk = apart * (plain ? 1 : 1.5) * std::pow(squares ? 1.76 : 2.16, axes - 3) *
                      (79 + 6.2 * std::min(k, n));
  double const longest_walk = n * (takes_keys ? 1.3 : 1);
  double const listing = k * (takes_keys ? 83 : 3.5 + 0.045 * k * apart);
  return 4e3 * (cores - 1) * cores * (restricted > 0 ? 3 : 1) + restricted * (10 + 4 * axes) +
         m * (1 / (1 / walk + 1 / longest_walk) + listing);
}

} // namespace

double building_cost(Machine const& machine, Shape const& shape, Metric metric) {
  auto const n = static_cast<double>(shape.references);
  if (machine.gpu) {
    return 2.4e5 + 0.21 * n;
  }
  double const uncached = n / (n + 1e6);
  double const others = machine.cores - 1; // They wait while one core works alone.
  return 7e4 + 1.2e4 * others * machine.cores +
         n * ((10.4 + 4.9 * axes_for(metric, shape.dimension)) * (1 + 1.4 * uncached) +
              0.9 * others);
}

double search_cost(Machine const& machine, Shape const& shape, Metric metric) {
  return machine.gpu ? gpu_cost({shape, metric}) : cpu_cost({shape, metric}, machine.cores);
}

} // namespace kith::tree
