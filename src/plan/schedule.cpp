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
constexpr std::int64_t least_safe_list = 1 << 15;

/// Enough queries to hide the reading of the references from 16 cores.
constexpr std::int64_t host_batch = 576;
constexpr std::int64_t usual_radius_candidates = 512;

/// Fills in the sample and the stages. Returns the most candidates that a list should then get.
std::int64_t plan_stages(Shape const& shape, Caution caution, bool can_sample, Schedule& schedule) {
  auto const n = static_cast<double>(shape.references);
  std::int64_t const tiles = divide_up(shape.references, tile_rows);
  // A query that goes round again costs a pass over the references, so most searches have none.
  double const risk = std::min(1e-3, 0.25 / static_cast<double>(shape.queries));
  auto const stage_to = [&](std::int64_t end) {
    end = std::min(end, tiles);
    double const seen = static_cast<double>(end * tile_rows) / n;
    bool const guess = caution == Caution::bold && end < tiles;
    return Stage{narrow<int>(end), guess ? likely_rank(shape.k, seen, risk) : shape.k};
  };

  double const work = n * static_cast<double>(shape.dimension + 16) *
                      static_cast<double>(std::max(shape.queries, memory_bound_queries));
  bool const sampled = can_sample && shape.references >= least_references_per_neighbour * shape.k;
  bool const short_scan = on_gpu && sampled && work < long_scan;
  // With no sample, the first stage passes every reference.
  Stage stage =
      stage_to(sampled ? std::max(least_sample_tiles, divide_up(tiles, short_scan ? 16 : 64)) : 1);
  double const scores_per_tile = sampled ? groups_per_tile : tile_rows * shape.share;
  while (stage.end_tile < tiles &&
         stage.end_tile * scores_per_tile < static_cast<double>((sampled ? 2 : 8) * stage.rank)) {
    stage = stage_to(2 * std::int64_t{stage.end_tile});
  }

  std::int64_t expected = shape.k;
  if (sampled) {
    schedule.sample = stage;
    schedule.groups = narrow<int>(std::min(std::int64_t{stage.end_tile} * groups_per_tile,
                                           round_up(4 * stage.rank + 8, groups_per_tile)));
  } else {
    schedule.stages.push_back(stage);
    expected = std::max(expected, std::int64_t{stage.end_tile} * tile_rows / 2);
  }
  while (schedule.stages.empty() || stage.end_tile < tiles) {
    std::int64_t const end = (short_scan ? 16 : 8) * std::int64_t{stage.end_tile};
    Stage const next = stage_to(2 * end > tiles ? tiles : end);
    std::int64_t const eligible = stage.rank * next.end_tile / stage.end_tile;
    expected =
        std::max(expected, static_cast<std::int64_t>(static_cast<double>(eligible) / shape.share));
    schedule.stages.push_back(stage = next);
  }
  return expected;
}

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

Schedule plan_scan(Shape const& shape, Caution caution, bool can_sample) {
  Schedule schedule;
  std::int64_t const tiles = divide_up(shape.references, tile_rows);
  std::int64_t expected = usual_radius_candidates;
  if (shape.k > 0) {
    expected = plan_stages(shape, caution, can_sample, schedule);
  } else {
    schedule.stages.push_back({narrow<int>(tiles), INT64_MAX}); // The threshold is given.
  }

  // Few queries get longer lists, so that their sample can have a group for every thread block.
  std::int64_t capacity =
      3 * expected + schedule.groups +
      std::clamp<std::int64_t>((std::int64_t{1} << 20) / shape.queries, 768, on_gpu ? 8192 : 768);
  // On a CPU, int8 passes more candidates. A batch's lists may be an eighth of the float32
  // references.
  std::int64_t const room = shape.references * shape.dimension / 16;
  std::int64_t const threads = ExecutionSpace().concurrency();
  std::int64_t const most = host_batch * divide_up(threads, 16);
  capacity = on_gpu ? capacity : std::max(capacity, room / most);
  if (caution == Caution::safe) {
    capacity = std::max({4 * capacity, shape.references / safe_list_divisor, least_safe_list});
  }
  schedule.capacity = std::min(capacity, tiles * tile_rows);
  std::int64_t const least = std::min((caution == Caution::bold ? 96 : 12) * threads, most);
  std::int64_t const batch =
      on_gpu ? shape.queries : std::clamp(room / schedule.capacity, least, most);
  schedule.most_queries = divide_up(shape.queries, divide_up(shape.queries, batch));
  bool const large_teams = shape.queries < few_queries || caution == Caution::safe;
  schedule.tighten_team_size = large_teams ? most_team_size : team_size_for(expected / 8);
  schedule.refine_team_size = large_teams ? most_team_size : team_size_for(shape.k + shape.k / 4);
  return schedule;
}

} // namespace kith
