#pragma once

#include "query/eligibility.hpp"
#include "query/within.hpp"

#include <kith/options.hpp>
#include <kith/result.hpp>

#include <memory>

namespace kith {

struct Selection;
namespace tree {
struct FinalRows;
}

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
  /// The options given, as resolve() gives them and with the index offset.
  Options const& options() const;
  Statistics statistics() const;

  /// Lets a scan keep further prepared copies of up to this size beside a limited working memory.
  void lend(std::int64_t bytes) const;

  /// Fills each query's list with its best neighbours here, then with padding, and waits for it.
  /// Neighbours with a key above the query's threshold may be left out.
  /// Throws BadValue, with `first_query` added to the row, for the first bad coordinate.
  void search(ExecutionSpace const& space, Points const& queries, std::int64_t first_query,
              NeighbourLists const& lists, Thresholds const& thresholds = {},
              Eligibility const& eligibility = {}) const;

  /// Where the tree serves, writes the rows that finish() would make of such lists, and waits for
  /// that. Returns the runs of queries that still need search() and finish(): all, or few.
  /// `first_self` is the index of the first query in a self-search, and else -1.
  std::vector<Selection> search_into(ExecutionSpace const& space, Points const& queries,
                                     std::int64_t first_self, std::int64_t list_length,
                                     tree::FinalRows const& rows,
                                     Eligibility const& eligibility = {}) const;

  /// Finds every neighbour whose key is at most its query's threshold, and waits for that. If there
  /// are more than `most` in all, they are only counted. With `skip_self`, `first_query` is also
  /// the index of the first query as a reference, and no query gets its own row.
  WithinLists search_within(ExecutionSpace const& space, Points const& queries,
                            std::int64_t first_query, Thresholds const& thresholds, bool skip_self,
                            std::int64_t most, Eligibility const& eligibility = {}) const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace kith
