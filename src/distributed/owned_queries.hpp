#pragma once

#include "distributed/batches.hpp"

#include <functional>

namespace kith {

/// Queries that ranks bring themselves, in any shares. A batch's owners deal it out in equal
/// pieces and get the final lists back, so a rank that brings every query works no harder.
class OwnedQueries final : public Client {
public:
  /// Takes the final lists of some of this rank's queries, numbered from its first.
  using Finish = std::function<void(Range rows, NeighbourLists const& lists)>;

  /// The memory that it takes for batches of this many queries.
  static std::int64_t bytes(BatchShape const& shape, std::int64_t queries);

  /// Collective. `owners` numbers the queries of all ranks.
  OwnedQueries(Communicator const& comm, ExecutionSpace const& space, Points const& mine,
               Partition owners, BatchShape const& shape, std::int64_t batch_size, Finish finish);

  void fetch(Batch const& batch) override;
  void deliver(Batch const& batch, Buffer const& merged) override;

private:
  Communicator const& comm_;
  ExecutionSpace space_;
  Points mine_;
  Partition owners_;
  Finish finish_;
  Buffer outgoing_; ///< This rank's queries in a batch.
  Buffer returned_; ///< Their lists.
};

} // namespace kith
