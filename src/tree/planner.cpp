#include "tree/planner.hpp"

#include "tree/task.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kith::tree {
namespace {

/// Nanoseconds, on one x86-64 core or on a Hopper GPU. Only their ratios matter.
struct Costs {
  double build;
  double tree;
  double prepare;
  double scan;
};

/// A search, in the terms of the costs. Those are fitted to uniform points.
struct Terms {
  Terms(Options const& options, Shape const& shape)
      : n(static_cast<double>(shape.references)), m(static_cast<double>(shape.queries)),
        k(shape.k > 0 ? static_cast<double>(shape.k) : 32),
        axes(axes_for(options.metric, shape.dimension)), share(std::max(shape.share, 1 / n)),
        passed(std::min(k / share, n)), scanned(n * std::min(1.0, 64 * share)),
        squares(options.metric != Metric::manhattan && options.metric != Metric::minkowski),
        plain(axes <= 3 && share == 1 &&
              (options.metric == Metric::euclidean || options.metric == Metric::sqeuclidean)),
        direct(options.filter == Filter::direct),
        takes_keys(shape.k > most_selected || options.metric == Metric::minkowski) {}

  double n, m, k, axes, share;
  double passed;  ///< A query passes ineligible references on its way to those it may have.
  double scanned; ///< The scan takes the keys of a small share, and filters a larger one.
  bool squares, plain, direct, takes_keys;
};

Costs gpu_costs(Terms const& terms) {
  auto const [n, m, k, axes, share, passed, scanned, squares, plain, direct, takes_keys] = terms;
  double const walk = (plain ? 1 : 1.35) * std::pow(squares ? 1.68 : 1.8, axes - 3) *
                      std::pow(std::log2(n + 1) / 20, 1.44 + 0.38 * axes) * (1.17 + passed / 22);
  double const heaping = takes_keys ? 0.013 * k : 0;
  // A thread's walk takes as long however few there are, so few queries favour the scan.
  double const waiting = 1.17e5 + 1820 * std::sqrt(std::min(m, 32768.0));
  // The filter cannot tell so many points on a line apart.
  double const pair = direct ? 1.45e-4 * (axes + 1) : axes == 1 && n > 5e5 ? 1e-2 : 1.8e-4;
  double const selecting = (direct ? 50 : 6) + 0.084 * k * std::log2(2 + n / k);
  return {2.4e5 + 0.21 * n, 1e5 + (walk + heaping) * waiting + m * (2.27 * walk + 48 * heaping),
          2.6e5 + 0.23 * n, 1e5 + 0.02 * n + 137 * k + m * (scanned * pair + selecting)};
}

Costs cpu_costs(Terms const& terms) {
  auto const [n, m, k, axes, share, passed, scanned, squares, plain, direct, takes_keys] = terms;
  double const cold = n / (n + 1e6); // How much of the references the cache has no room for.
  double const others = ExecutionSpace().concurrency() - 1; // Threads that wait for one.
  // Queries that lie far apart share no walk, and find nothing in the cache.
  double const apart = std::sqrt(std::clamp(n / m / 5, 1.0, 150.0));
  double const walk =
      apart * (plain ? 1 : 1.5) * std::pow(squares ? 1.76 : 2.16, axes - 3) * (79 + 6.2 * passed);
  double const longest_walk = n * (takes_keys ? 1.3 : 1) / std::min(share * 4, 1.0);
  double const listing = k * (takes_keys ? 83 : 3.5 + 0.045 * k * apart);
  double const selecting = 16 * k * std::log2(2 + n / k);
  return {7e4 + 1.2e4 * others * (others + 1) +
              n * ((10.4 + 4.9 * axes) * (1 + 1.4 * cold) + 0.9 * others),
          4e3 * others * (others + 1) + m * (1 / (1 / walk + 1 / longest_walk) + listing),
          1e4 + 4e3 * others * (others + 1) +
              n * ((direct ? 25 : 46) * (1 + 0.6 * cold) + 0.14 * others),
          1e4 * others * (others + 1) + 0.5 * n +
              m * (selecting + (direct ? scanned * 0.034 * (axes + 1) + 1800 + 35 * others
                                       : scanned * 0.063 + 480 + 260 * others))};
}

Costs costs_of(Options const& options, Shape const& shape) {
  return on_gpu ? gpu_costs({options, shape}) : cpu_costs({options, shape});
}

} // namespace

void check_algorithm(Options const& options, std::int64_t dimension) {
  if (options.algorithm != Algorithm::tree || axes_for(options.metric, dimension) > 0) {
    return;
  }
  throw Error(axes_for(options.metric, 1) == 0
                  ? fmt::format("the tree does not take the {} metric. Use the scan.",
                                name_of(options.metric))
                  : fmt::format("the tree takes at most {} columns, but the points have {}. Use "
                                "the scan.",
                                most_axes, dimension));
}

bool may_use_tree(Options const& options, std::int64_t references, std::int64_t dimension) {
  bool const wanted = options.algorithm == Algorithm::tree ||
                      (options.algorithm == Algorithm::automatic && options.filter != Filter::none);
  return wanted && references > 0 && references <= most_points &&
         axes_for(options.metric, dimension) > 0;
}

double least_time(Options const& options, Shape const& shape, bool is_built) {
  Costs const costs = costs_of(options, shape);
  double const tree = costs.tree + (is_built ? 0 : costs.build);
  double const scan = costs.scan + (is_built ? 0 : costs.prepare);
  return options.algorithm == Algorithm::tree ? tree : std::min(tree, scan);
}

bool Planner::prefers_tree(Options const& options, Shape const& shape, bool is_built,
                           bool is_prepared) const {
  if (options.algorithm == Algorithm::tree) {
    return true;
  }
  Costs const costs = costs_of(options, shape);
  double const gain = costs.scan + (is_prepared ? 0 : costs.prepare) - costs.tree;
  return gain > 0 && (is_built || lost_ + gain > costs.build);
}

void Planner::note_scan(Options const& options, Shape const& shape) {
  Costs const costs = costs_of(options, shape);
  lost_ += std::max(costs.scan - costs.tree, 0.0);
}

} // namespace kith::tree
