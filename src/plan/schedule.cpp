#include "plan/schedule.hpp"

#include "core/arithmetic.hpp"
#include "core/kokkos_compat.hpp"
#include "core/narrow.hpp"
#include "scan/filter_task.hpp"

#include <algorithm>
#include <cmath>

namespace kith {
namespace {

/// A GPU scan of fewer multiplications gains less from a second stage than its launches cost.
constexpr double long_scan = 2e11;
/// A GPU reads the references no faster for fewer queries than this.
constexpr std::int64_t memory_bound_queries = 256;
/// With fewer queries than this, a GPU has room for the largest teams.
constexpr std::int64_t few_queries = 512;
/// The best of a group stands for up to 16 references, so samples need k to be a small part of n.
constexpr std::int64_t least_references_per_neighbour = 64;
constexpr std::int64_t least_sample_tiles = 4;
/// A safe round's lists hold this part of the references. Past it, a better filter is cheaper.
constexpr std::int64_t safe_list_divisor = 16;

} // namespace

int team_size_for(std::int64_t items) {
  int size = std::min(32, most_team_size);
  while (size < items && size < most_team_size) {
    size *= 2;
  }
  return size;
}

std::int64_t likely_rank(std::int64_t k, double share, double risk) {
  auto const total = static_cast<double>(k);
  // Chernoff's bound on the binomial tail, which also holds for drawing without replacement.
  auto const unlikely = [&](std::int64_t rank) {
    double const part = static_cast<double>(rank) / total;
    double const divergence =
        part * std::log(part / share) + (1 - part) * std::log((1 - part) / (1 - share));
    return total * divergence >= -std::log(risk);
  };
  std::int64_t low = std::min(k, static_cast<std::int64_t>(total * share) + 1);
  std::int64_t high = k;
  while (low < high) {
    std::int64_t const middle = (low + high) / 2;
    if (unlikely(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return high;
}

Schedule plan_scan(Shape const& shape, Caution caution) {
  auto const [n, m, d, k] = shape;
  std::int64_t const tiles = divide_up(n, tile_rows);
  // A query that goes round again costs a pass over the references, so most searches have none.
  double const risk = std::min(1e-3, 0.25 / static_cast<double>(m));
  auto const stage_to = [&](std::int64_t end) {
    end = std::min(end, tiles);
    double const share =
        static_cast<double>(end * tile_rows) / static_cast<double>(shape.references);
    bool const guess = caution == Caution::bold && end < tiles;
    return Stage{narrow<int>(end), guess ? likely_rank(shape.k, share, risk) : shape.k};
  };

  double const work = static_cast<double>(n) * static_cast<double>(d + 16) *
                      static_cast<double>(std::max(m, memory_bound_queries));
  bool const two_stages = !on_gpu || work >= long_scan;
  std::int64_t const growth = two_stages ? 8 : 16;
  bool const sampled = n >= least_references_per_neighbour * k;
  Stage stage =
      stage_to(sampled ? std::max(least_sample_tiles, divide_up(tiles, two_stages ? 64 : 16))
                       : divide_up(32 * tiles, std::max<std::int64_t>(k, 32)));
  std::int64_t const scores_per_tile = sampled ? groups_per_tile : tile_rows;
  while (stage.end_tile < tiles && stage.end_tile * scores_per_tile < 2 * stage.rank) {
    stage = stage_to(2 * std::int64_t{stage.end_tile});
  }

  Schedule schedule;
  std::int64_t expected = k;
  if (sampled) {
    schedule.sample = stage;
    schedule.groups = narrow<int>(
        std::min(stage.end_tile * scores_per_tile, round_up(4 * stage.rank + 8, groups_per_tile)));
  } else {
    schedule.stages.push_back(stage);
    expected = stage.end_tile * scores_per_tile;
  }
  while (schedule.stages.empty() || stage.end_tile < tiles) {
    std::int64_t const end = growth * stage.end_tile;
    Stage const next = stage_to(2 * end > tiles ? tiles : end);
    expected = std::max(expected, stage.rank * next.end_tile / stage.end_tile);
    schedule.stages.push_back(stage = next);
  }

  // Few queries get longer lists, so that their sample can have a group for every thread block.
  std::int64_t capacity = 3 * expected + schedule.groups +
                          std::clamp<std::int64_t>((std::int64_t{1} << 20) / m, 768, 8192);
  if (caution == Caution::safe) {
    capacity = std::max(4 * capacity, n / safe_list_divisor);
  }
  schedule.capacity = std::min(capacity, tiles * tile_rows);
  bool const large_teams = m < few_queries || caution == Caution::safe;
  schedule.tighten_team_size = large_teams ? most_team_size : team_size_for(expected / 8);
  schedule.refine_team_size = large_teams ? most_team_size : team_size_for(k + k / 4);
  return schedule;
}

} // namespace kith
