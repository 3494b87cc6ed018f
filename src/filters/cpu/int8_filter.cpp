#include "filters/cpu/int8_filter.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>

namespace kith::cpu {

int run_int8_filter(ExecutionSpace const& space, Int8Kernel const& kernel, FilterTask const& task) {
  // A band of queries stays in a core's second cache while the references pass.
  constexpr std::int64_t band_bytes = 256 << 10;
  // So does a chunk of references while all bands pass, so that it comes from memory only once.
  constexpr std::int64_t chunk_bytes = 256 << 10;
  // With fewer, a kernel waits for the references.
  constexpr std::int64_t least_band_queries = 32;
  // Enough parts that threads which run at different speeds end together.
  std::int64_t const parts = 8 * static_cast<std::int64_t>(space.concurrency());

  std::int64_t const row_bytes = std::int64_t{task.depth + extra_words} * 4;
  // Threads that have queries of their own share no list, and each chunk of a sample adds groups.
  std::int64_t const own_bands = divide_up(task.query_count, least_band_queries);
  std::int64_t chunks =
      std::max(divide_up(parts, own_bands), row_bytes * tile_rows * task.tile_count / chunk_bytes);
  if (task.groups > 0) {
    chunks =
        std::clamp<std::int64_t>(divide_up(parts, 4 * own_bands), task.groups / groups_per_tile,
                                 task.lists.capacity / groups_per_tile);
  }
  chunks = std::min<std::int64_t>(chunks, task.is_final ? 1 : task.tile_count);
  std::int64_t const least_bands =
      std::max(std::min(divide_up(parts, chunks), own_bands),
               divide_up(task.query_count * (row_bytes + line_bytes), band_bytes));
  std::int64_t const band =
      task.blocks != nullptr
          ? block_rows
          : std::min<std::int64_t>(
                round_up(divide_up(task.query_count, least_bands), kernel.patch_queries),
                most_band_queries);
  std::int64_t const bands = divide_up(task.query_count, band);
  Kokkos::parallel_for(
      "Kith::Int8::filter",
      Kokkos::RangePolicy<ExecutionSpace, Kokkos::Schedule<Kokkos::Dynamic>,
                          Kokkos::IndexType<std::int64_t>>(space, 0, bands * chunks,
                                                           Kokkos::ChunkSize(1)),
      [=](std::int64_t part) {
        auto const first = static_cast<int>(part % bands * band);
        BlockWork const own = task.blocks != nullptr ? task.blocks[part % bands]
                                                     : BlockWork{0, 0, 0, static_cast<int>(band)};
        std::int64_t const tiles = task.tile_count + std::min(task.more_tiles, own.more_tiles);
        auto const tile_at = [&](std::int64_t chunk) {
          return own.first_tile + task.first_tile + static_cast<int>(tiles * chunk / chunks);
        };
        kernel.run(task, {first, std::min(first + own.queries, task.query_count),
                          tile_at(part / bands), tile_at(part / bands + 1), part / bands});
      });
  return task.groups > 0 ? static_cast<int>(chunks) * groups_per_tile : 0;
}

} // namespace kith::cpu
