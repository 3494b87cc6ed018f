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

/// Fitted to uniform points.
Costs costs_of(Options const& options, Shape const& shape) {
  auto const n = static_cast<double>(shape.references);
  auto const m = static_cast<double>(shape.queries);
  double const k = shape.k > 0 ? static_cast<double>(shape.k) : 32;
  double const axes = axes_for(options.metric, shape.dimension);
  bool const direct = options.filter == Filter::direct;
  bool const takes_keys = shape.k > most_selected || options.metric == Metric::minkowski;
  // A query passes ineligible references on its way to those it may have.
  double const share = std::max(shape.share, 1 / n);
  double const passed = std::min(k / share, n);
  // The scan takes the keys of a small share of the references, and filters a larger one.
  double const scanned = n * std::min(1.0, 64 * share);
  if constexpr (on_gpu) {
    // A thread's walk takes as long however few there are, so few queries favour the scan.
    double const walk = std::pow(2.0, axes - 3) *
                        std::pow(std::log2(n + 1) / 20, 0.8 + 0.4 * axes) * (0.3 + passed / 22) *
                        (takes_keys ? 3 : 1);
    return {2e5 + 0.3 * n, 1.2e5 + walk * (4e5 + 3.4 * m), 2.5e5 + 0.1 * n,
            1.5e5 + 0.02 * n +
                m * (scanned * (direct ? 2e-4 * (axes + 1) : 2.2e-4) + 10 + 1.3 * k)};
  }
  // Queries that lie far apart share no walk, and find nothing in the cache.
  double const apart = std::pow(std::clamp(n / m / 4, 1.0, 250.0), 0.58);
  double const listing = takes_keys ? 100 * k : 15 * k;
  double const walk = std::pow(1.7, axes - 3) * (250 + 6 * passed);
  return {2e4 + axes * n * std::min(6 + n * 6e-6, 12.0),
          m * (apart * std::min(walk, 0.3 * n / std::min(share * 4, 1.0)) + listing), 45 * n,
          0.5 * n + m * (scanned * (direct ? 0.06 * (axes + 1) : 0.065) + 600 + 140 * k)};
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
