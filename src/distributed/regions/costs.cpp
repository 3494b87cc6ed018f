#include "distributed/regions/costs.hpp"

#include "base/narrow.hpp"
#include "distributed/buffer.hpp"
#include "distributed/regions/map.hpp"
#include "engine/memory.hpp"
#include "tree/planner.hpp"

namespace kith::regions {
namespace {

// Nanoseconds, as the tree's planner counts them.
constexpr double per_division = on_gpu ? 4e6 : 5e5;
constexpr double per_dealt_reference = on_gpu ? 8 : 40;
constexpr double per_search = on_gpu ? 2e6 : 1e5;
constexpr double per_sent_neighbour = on_gpu ? 15 : 12;

/// A address, its copy in a sort, and its row; and a position or a count of visits.
constexpr std::int64_t routing_bytes = 21 + 4 * tree::most_axes;

std::int64_t with_excess(std::int64_t rows, int ranks) {
  return std::llround(static_cast<double>(rows) * Map::most_excess(ranks));
}

} // namespace

bool Job::is_possible() const {
  return shape.ranks > 1 && tree::may_use_tree(options, share, shape.dimension);
}

bool Job::pays(std::int64_t queries, bool is_divided) const {
  if (options.algorithm == Algorithm::tree) {
    return true;
  }
  std::int64_t const k = shape.list_length > 0 ? shape.list_length : 32;
  auto const cost_of = [&](double count) {
    Shape const search{share, std::llround(count) + 1, shape.dimension, shape.list_length};
    return tree::least_time(options, search, is_divided) +
           count * static_cast<double>(k) * per_sent_neighbour;
  };
  // A cube that holds k references overlaps this many of the cubes that hold a share.
  double const axes = tree::axes_for(options.metric, shape.dimension);
  double const side = std::pow(static_cast<double>(k) / static_cast<double>(share), 1 / axes);
  double const met = std::pow(1 + side, std::min(axes, std::log2(shape.ranks)));
  double const dividing = per_division + per_dealt_reference * static_cast<double>(share);
  auto const all = static_cast<double>(queries);
  // Without regions a batch is small, and searched in three parts, which takes a tree twice as
  // long.
  double const undivided = 2 * cost_of(all) - cost_of(0);
  return side < 1 &&
         (is_divided || dividing + per_search + cost_of(all * met / shape.ranks) < undivided);
}

std::int64_t Job::reference_bytes(bool restricted) const {
  std::int64_t const rows = with_excess(share, shape.ranks);
  std::int64_t const point = point_bytes(reference_type, shape.dimension);
  // The slice, what is sent of it, the region, and the copies of those two on the host. Addresses
  // are gone by the time that the tree is built, which takes more.
  std::int64_t const copies = shape.staged ? 5 : 3;
  return rows * (copies * point + 16 + (restricted ? 48 : 0)) +
         narrow<std::int64_t>(prepared_bytes(options, reference_type, rows, shape.dimension));
}

std::int64_t Job::batch_bytes(std::int64_t piece) const {
  Limits const limits = limits_for(piece, shape.ranks);
  // A query travels with its group, threshold and index, and is held by sender and receiver.
  std::int64_t const copies = shape.staged ? 4 : 2;
  std::int64_t const query =
      routing_bytes + copies * (point_bytes(shape.type, shape.dimension) + 24);
  std::int64_t const list = list_bytes(shape.list_length > 0 ? shape.list_length : 3);
  return (limits.forwarded + shape.ranks) * (query + list) +
         (limits.visits + shape.ranks) * (query + copies * list);
}

Limits limits_for(std::int64_t piece, int ranks) {
  return {with_excess(piece + piece / 8, ranks), piece / 6 + 1};
}

} // namespace kith::regions
