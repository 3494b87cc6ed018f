#include "tree/costs.hpp"

#include "tree/task.hpp"

#include <algorithm>
#include <cmath>

namespace kith::tree {
namespace {

/// A search, in the terms of the costs.
struct Terms {
  Terms(Shape const& shape, Metric metric)
      : n(static_cast<double>(shape.references)),
        m(static_cast<double>(std::max<std::int64_t>(shape.queries, 1))),
        k(static_cast<double>(shape.k)), axes(axes_for(metric, shape.dimension)),
        fraction(std::max(shape.fraction, 1 / n)), passed(std::min(k / fraction, n)),
        squares(metric != Metric::manhattan && metric != Metric::minkowski),
        plain(axes <= 3 && fraction == 1 &&
              (metric == Metric::euclidean || metric == Metric::sqeuclidean)),
        takes_keys(shape.k > most_selected || metric == Metric::minkowski) {}

  double n, m, k, axes, fraction;
  double passed; ///< A query passes ineligible references on its way to those it may have.
  bool squares, plain, takes_keys;
};

double gpu_cost(Terms const& terms) {
  auto const [n, m, k, axes, fraction, passed, squares, plain, takes_keys] = terms;
  double const walk = (plain ? 1 : 1.35) * std::pow(squares ? 1.68 : 1.8, axes - 3) *
                      std::pow(std::log2(n + 1) / 20, 1.44 + 0.38 * axes) * (1.17 + passed / 22);
  double const heaping = takes_keys ? 0.013 * k : 0;
  // A thread's walk takes as long however few there are, so few queries favour the scan.
  double const waiting = 1.17e5 + 1820 * std::sqrt(std::min(m, 32768.0));
  return 1e5 + (walk + heaping) * waiting + m * (2.27 * walk + 48 * heaping);
}

double cpu_cost(Terms const& terms, double cores) {
  auto const [n, m, k, axes, fraction, passed, squares, plain, takes_keys] = terms;
  // Queries that lie far apart have no walk in common, and find nothing in the cache.
  double const apart = std::sqrt(std::clamp(n / m / 5, 1.0, 150.0));
  double const walk =
      apart * (plain ? 1 : 1.5) * std::pow(squares ? 1.76 : 2.16, axes - 3) * (79 + 6.2 * passed);
  double const longest_walk = n * (takes_keys ? 1.3 : 1) / std::min(fraction * 4, 1.0);
  double const listing = k * (takes_keys ? 83 : 3.5 + 0.045 * k * apart);
  return 4e3 * (cores - 1) * cores + m * (1 / (1 / walk + 1 / longest_walk) + listing);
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
