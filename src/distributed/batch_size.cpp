#include "distributed/batch_size.hpp"

#include "distributed/references.hpp"
#include "tree/planner.hpp"

namespace kith {

std::int64_t BatchShape::bytes(std::int64_t queries) const {
  std::int64_t const list = list_bytes(list_length);
  std::int64_t const each = point_bytes(type, dimension) + list;
  std::int64_t buffers = (overlap ? 2 : 1) * queries * each;
  if (ranks > 1) {
    buffers += (ranks + 1) * runs_in(queries, ranks) * list; // The parts, and their merge.
    buffers += queries / ResidentReferences::runs_again * each;
  }
  std::int64_t const thresholds = queries * 7 * std::int64_t{sizeof(double)}; // And group ids.
  return (staged ? 2 : 1) * buffers + thresholds;
}

std::int64_t pairs_between_checks(std::int64_t dimension) {
  std::int64_t const products =
      on_gpu ? 100'000'000'000'000 : 100'000'000'000 * ExecutionSpace().concurrency();
  constexpr std::int64_t cost_of_a_pair = 16; // Its test, counted in products.
  return products / (dimension + cost_of_a_pair);
}

std::int64_t largest_batch(Options const& options, std::int64_t references, std::int64_t dimension,
                           std::int64_t pairs_between_checks) {
  // A smaller batch than this would wait on memory, not on arithmetic.
  constexpr std::int64_t least = on_gpu ? 2048 : 256;
  constexpr std::int64_t most = 1 << 16;
  // A tree looks at few pairs, and is several times faster where queries lie close together.
  if (dimension <= 4 && tree::may_use_tree(options, references, dimension)) {
    return std::clamp(references / 4, most, 32 * most);
  }
  return std::clamp(pairs_between_checks / std::max<std::int64_t>(references, 1), least, most);
}

std::int64_t largest_piece(Options const& options, std::int64_t references,
                           BatchShape const& shape) {
  double const nanoseconds = 2.5e9 * (on_gpu ? 1 : ExecutionSpace().concurrency());
  return greatest(256, 1 << 24, [&](std::int64_t queries) {
    Shape const search{references, queries, shape.dimension, shape.list_length};
    return tree::least_time(options, search, true) <= nanoseconds;
  });
}

} // namespace kith
