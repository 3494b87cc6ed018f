#pragma once

#include "select/neighbour.hpp"

#include <kith/options.hpp>
#include <kith/result.hpp>

#include <memory>

namespace kith {

/// For each query, a key above which neighbours are of no interest.
using Thresholds = Kokkos::View<double const*, MemorySpace>;

/// The references that one device holds: all of an Index, or a part of a larger set. May be empty.
class Shard {
public:
  /// Throws BadValue, with options.index_offset added to the row, for the first bad coordinate.
  Shard(ExecutionSpace const& space, Points const& references, Options const& options);
  ~Shard();
  Shard(Shard const&) = delete;
  Shard& operator=(Shard const&) = delete;

  /// The stored references: contiguous rows on the device.
  Points const& references() const;
  /// The options given, with the filter and the index offset resolved.
  Options const& options() const;
  Statistics statistics() const;

  /// Fills each query's list with its best neighbours here, then with padding, and waits for it.
  /// Neighbours with a key above the query's threshold may be left out.
  /// Throws BadValue, with `first_query` added to the row, for the first bad coordinate.
  void search(ExecutionSpace const& space, Points const& queries, std::int64_t first_query,
              NeighbourLists const& lists, Thresholds const& thresholds = {}) const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace kith
