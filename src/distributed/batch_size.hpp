#pragma once

#include <kith/element.hpp>
#include <kith/options.hpp>

#include <cstdint>

namespace kith {

/// What the size of a batch's buffers depends on. The same on all ranks.
struct BatchShape {
  ElementType type = ElementType::float32; ///< Of the queries.
  std::int64_t dimension = 0;
  std::int64_t list_length = 0;
  int ranks = 1;
  bool staged = false;  ///< Whether messages go through copies on the host.
  bool overlap = false; ///< Whether a batch's lists travel while the next batch is searched.

  /// The memory that search_in_batches takes on each rank, for batches of this many queries.
  std::int64_t bytes(std::int64_t queries) const;
};

/// How many pairs of this dimension a rank gets through in a few seconds. Ranks hear of a fault or
/// a request to stop only between searches, so no search should be larger. For this rank only.
std::int64_t pairs_between_checks(std::int64_t dimension);

/// The most queries in a batch against resident references, however much memory there is.
std::int64_t largest_batch(Options const& options, std::int64_t references, std::int64_t dimension,
                           std::int64_t pairs_between_checks);

/// The most queries that a rank answers at a time where it may use a tree and need not share them
/// with all ranks: a few seconds' work. A tree is faster the closer together they lie. It does not
/// hold under a restriction.
std::int64_t largest_piece(Options const& options, std::int64_t references,
                           BatchShape const& shape);

/// The greatest count from `least` to `most` that `fits`, or else `least`.
template <class Predicate>
std::int64_t greatest(std::int64_t least, std::int64_t most, Predicate fits) {
  while (least < most) {
    std::int64_t const middle = most - (most - least) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

} // namespace kith
