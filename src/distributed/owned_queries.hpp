#pragma once

#include "base/narrow.hpp"
#include "distributed/batches.hpp"

#include <functional>

namespace kith {

/// Queries that ranks bring themselves, in any shares. A batch's owners deal it out in equal
/// pieces and get the final lists back, so a rank that brings every query works no harder.
class OwnedQueries final : public QuerySource {
public:
  /// Takes the final lists of some of this rank's queries, numbered from its first.
  using Finish = std::function<void(Range rows, NeighbourLists const& lists)>;

  /// The memory that it takes for batches of this many queries.
  static std::int64_t bytes(BatchShape const& shape, std::int64_t queries);

  /// Collective. `owners` numbers the queries of all ranks. `my_groups` is null if groups do not
  /// matter.
  OwnedQueries(Communicator const& comm, ExecutionSpace const& space, Points const& mine,
               std::vector<std::int64_t> const* my_groups, Partition owners,
               BatchShape const& shape, std::int64_t batch_size);

  void fetch(Batch const& batch) override;
  std::vector<std::int64_t> groups(Range rows) const override {
    return my_groups_ != nullptr ? shared(*my_groups_, rows) : std::vector<std::int64_t>();
  }
  /// Sends final lists back to their owners, who finish them. Collective.
  void deliver(Batch const& batch, Buffer const& merged, Finish const& finish);

  /// The values of the queries `rows`, on all ranks. An owner has one for each of its queries, or
  /// one for them all. Collective.
  template <class T>
  std::vector<T> shared(std::vector<T> const& mine, Range rows) const {
    std::vector<T> values(narrow<std::size_t>(rows.count));
    Range const own = owners_[comm_.rank()];
    for (auto row = rows.within(own).first; row < rows.within(own).end(); ++row) {
      values[narrow<std::size_t>(row - rows.first)] =
          mine[mine.size() == 1 ? 0 : narrow<std::size_t>(row - own.first)];
    }
    comm_.reduce(values, Reduction::sum);
    return values;
  }

private:
  Communicator const& comm_;
  ExecutionSpace space_;
  Points mine_;
  std::vector<std::int64_t> const* my_groups_;
  Partition owners_;
  Buffer outgoing_; ///< This rank's queries in a batch.
  Buffer returned_; ///< Their lists.
};

} // namespace kith
