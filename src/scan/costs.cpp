#include "scan/costs.hpp"

#include <algorithm>
#include <cmath>

namespace kith {
namespace {

/// For fewer queries, a float32 filter reads as many bytes as their keys would.
constexpr std::int64_t least_float32_queries = 3;
/// Up to this many references, the keys alone are cheaper.
constexpr std::int64_t most_unfiltered_rows = 64;
/// A GPU's memory gives this many bytes in a nanosecond.
constexpr double gpu_bandwidth = 2800;

/// Waking the other cores, which then wait for each other.
double waking(Machine const& machine) {
  return static_cast<double>(machine.cores - 1) * machine.cores;
}

double exhaustive_cost(Machine const& machine, Shape const& shape) {
  auto const d = static_cast<double>(shape.dimension);
  auto const m = static_cast<double>(shape.queries);
  double const rows = std::max(static_cast<double>(shape.eligible()), 1.0);
  double const kept = std::min(static_cast<double>(shape.k), rows);
  double const offers = kept * std::log2(2 + rows / kept);
  if (machine.gpu) {
    return 6e4 + rows * 4 * d / gpu_bandwidth + m * (4 + rows * (0.02 + 0.0012 * d) + 0.1 * offers);
  }
  return 2e3 * waking(machine) + m * (150 + rows * (8 + 0.2 * d) + 25 * offers);
}

} // namespace

ScanCosts::ScanCosts(Machine const& its_machine, Shape const& shape, Filter filter,
                     Definition definition)
    : machine(its_machine), format(filter_row(filter).format(definition, nullptr)) {
  auto const d = static_cast<double>(shape.dimension);
  auto const m = static_cast<double>(std::max<std::int64_t>(shape.queries, 1));
  if (format.is_int8()) {
    // The filter's margin in standard deviations of the distance, times the slope of the logarithm
    // of the normal tail.
    double const rarity = 1 + static_cast<double>(shape.references) / static_cast<double>(shape.k);
    surplus = std::min(std::exp(0.016 * std::sqrt(d) * std::sqrt(1.6 * std::log(rarity))), rarity);
  }
  double const product =
      filter_row(filter).pair_cost(machine, static_cast<double>(format.depth(shape.dimension)));
  if (machine.gpu) {
    double const reading =
        static_cast<double>(format.row_bytes(shape.dimension, Role::reference)) / gpu_bandwidth;
    pair =
        std::max(product * static_cast<double>(round_up(shape.queries, block_rows)), reading) / m;
    // The terms in 1 / m are waits, which no number of queries makes shorter.
    candidate = 0.04 + 6 / m;
    key = std::max(0.35 + 0.003 * d, (10 + 0.3 * d) / m);
    stage = 3 + (format.is_int8() ? 22'000 + 8 * d : 18'000) / m;
  } else {
    pair = product * std::max(1.0, 10 / m);
    candidate = 20;
    key = 40 + 0.4 * d;
    stage = 200 + 5000 * (machine.cores - 1) * std::max(1 / m, 1.0 / (96 * machine.cores));
  }
}

double scan_cost(Machine const& machine, Shape const& shape, Filter filter, Definition definition) {
  if (filter == Filter::none) {
    return exhaustive_cost(machine, shape);
  }
  ScanCosts const costs(machine, shape, filter, definition);
  auto const n = static_cast<double>(shape.references);
  auto const k = static_cast<double>(shape.k);
  // No filter tells so many points on a line apart.
  double const crowding = shape.dimension == 1 && n > 5e5 && costs.format.bits < 24 ? 50 : 1;
  // Without a sample, the first stage lists every reference of a few tiles.
  double const listed = (costs.format.can_sample() && shape.fraction == 1 ? 0 : tile_rows) +
                        (machine.gpu ? 1.5 : 0.7) * k * std::log2(2 + n / k) / shape.fraction;
  double const keys = k * costs.surplus + (costs.format.is_int8() && machine.gpu ? 20 : 0);
  return (machine.gpu ? 8e4 : 1e4 * waking(machine)) +
         static_cast<double>(shape.queries) *
             (n * costs.pair * crowding + 2 * costs.stage + std::min(listed, n) * costs.candidate +
              keys * costs.key);
}

double preparing_cost(Machine const& machine, Shape const& shape, Filter filter) {
  auto const n = static_cast<double>(shape.references);
  auto const d = static_cast<double>(shape.dimension);
  if (filter == Filter::none) {
    return 0;
  }
  if (machine.gpu) {
    return 2.6e5 + n * (0.2 + 0.005 * d);
  }
  double const uncached = n / (n + 1e6);
  return 1e4 + 4e3 * waking(machine) +
         n * ((filter == Filter::direct ? 25 : 46) * (1 + 0.6 * uncached) + 0.6 * d);
}

bool is_worth_filtering(Machine const& machine, Shape const& shape, Filter filter) {
  bool const reads_as_much = (filter == Filter::portable || filter == Filter::direct) &&
                             shape.queries < least_float32_queries;
  return filter != Filter::none && shape.eligible() > most_unfiltered_rows &&
         shape.fraction >= (machine.gpu ? 1.0 / 64 : 1.0 / 32) &&
         (!shape.is_nearest() || (shape.eligible() > 4 * shape.k && !reads_as_much));
}

} // namespace kith
