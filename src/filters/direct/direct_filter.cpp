#include "filters/direct/direct_filter.hpp"

#include "base/narrow.hpp"
#include "filters/emit.hpp"

#include <algorithm>

namespace kith {
namespace {

// As many pairs as a thread has registers for.
constexpr int patch_queries = on_gpu ? 8 : 4;
constexpr int patch_references = on_gpu ? 8 : block_rows;
constexpr int patches_across = tile_rows / patch_references;
constexpr int patches_down = block_rows / patch_queries;
constexpr std::int64_t most_teams = 1 << 30;

template <class Word, int Count>
struct alignas(16) Words {
  Word of[Count];
};

/// One column of some adjacent rows.
template <class Word, int Count>
KOKKOS_FORCEINLINE_FUNCTION Words<Word, Count> const& words_at(void const* rows, int depth,
                                                               std::int64_t first_row, int column) {
  return *reinterpret_cast<Words<Word, Count> const*>(static_cast<Word const*>(rows) +
                                                      direct_offset(first_row, depth) +
                                                      std::int64_t{column} * block_rows);
}

template <class Metric>
KITH_HOT_FUNCTION void filter_patch(FilterTask const& task, float const* sides, float p,
                                    std::int64_t first_query, std::int64_t position) {
  using Word = typename Metric::Word;
  int const words = task.depth - direct_extra_columns;
  typename Metric::Accumulator totals[patch_queries][patch_references] = {};
  KITH_UNROLL_LOADS
  for (int word = 0; word < words; ++word) {
    auto const q = words_at<Word, patch_queries>(task.queries, task.depth, first_query, word);
    auto const r = words_at<Word, patch_references>(task.references, task.depth, position, word);
    float const side = Metric::variant == Variant::periodic ? sides[word] : 0;
    for (int i = 0; i < patch_queries; ++i) {
      for (int j = 0; j < patch_references; ++j) {
        Metric::step(totals[i][j], q.of[i], r.of[j], side, p);
      }
    }
  }

  auto const q = words_at<float, patch_queries>(task.queries, task.depth, first_query, words);
  auto const r = words_at<float, patch_references>(task.references, task.depth, position, words);
  auto const biases =
      words_at<float, patch_references>(task.references, task.depth, position, words + 1);
  KITH_UNROLL
  for (int i = 0; i < patch_queries; ++i) {
    if (first_query + i < task.query_count) {
      float scores[patch_references];
      for (int j = 0; j < patch_references; ++j) {
        scores[j] = biases.of[j] - Metric::estimate(totals[i][j], q.of[i] + r.of[j], p);
      }
      emit(scores, position, first_query + i, task.lists.score_thresholds[first_query + i],
           task.lists);
    }
  }
}

/// A team takes a block of queries and a tile. Teams that run together share the tile.
template <class Metric>
struct DirectFilter {
  FilterTask task;
  float const* sides;
  float p;
  int blocks;
  int first_tile = 0; ///< Of this launch, among the task's.

  KOKKOS_FUNCTION void operator()(Team const& team) const {
    std::int64_t const block = team.league_rank() % blocks;
    std::int64_t tile = first_tile + team.league_rank() / blocks;
    BlockWork const own =
        task.blocks != nullptr ? task.blocks[block] : BlockWork{0, 0, 0, block_rows};
    if (tile >= task.tile_count + own.more_tiles) {
      return;
    }
    tile += own.first_tile + task.first_tile;
    for (int patch = team.team_rank(); patch < patches_down * patches_across;
         patch += team.team_size()) {
      // A GPU's neighbouring threads share queries; a CPU keeps its references in the first cache.
      int const down = on_gpu ? patch / patches_across : patch % patches_down;
      int const across = on_gpu ? patch % patches_across : patch / patches_down;
      std::int64_t const first_query = block * block_rows + down * patch_queries;
      if (first_query < task.query_count && down * patch_queries < own.queries) {
        filter_patch<Metric>(task, sides, p, first_query,
                             tile * tile_rows + across * patch_references);
      }
    }
  }
};

} // namespace

int run_direct_filter(FilterCall const& call) {
  ExecutionSpace const& space = call.space;
  FilterTask const& task = call.task;
  Bounds const& bounds = call.bounds;
  auto const blocks = narrow<int>(divide_up(task.query_count, block_rows));
  visit(bounds.definition, [&](auto metric) {
    using Metric = decltype(metric);
    if constexpr (Metric::form == Form::direct) {
      DirectFilter<Metric> kernel{task, bounds.sides, static_cast<float>(bounds.parameters.p),
                                  blocks};
      for (int left = task.tile_count + task.more_tiles; left > 0;) {
        auto const tiles = narrow<int>(std::min<std::int64_t>(left, most_teams / blocks));
        Kokkos::parallel_for("Kith::Direct::filter",
                             light(TeamPolicy(space, tiles * blocks, most_team_size)), kernel);
        kernel.first_tile += tiles;
        left -= tiles;
      }
    }
  });
  return 0;
}

} // namespace kith
