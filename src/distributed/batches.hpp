#pragma once

#include "distributed/batch_size.hpp"
#include "distributed/buffer.hpp"
#include "distributed/references.hpp"

namespace kith {

/// Some consecutive queries, of which each rank fetches, merges and delivers an equal piece.
struct Batch {
  Partition pieces;
  Buffer queries; ///< The whole batch.
  Buffer lists;   ///< What this rank's references offer to each query.
};

/// Where queries come from and where their neighbours go. Calls are collective.
class Client {
public:
  virtual ~Client() = default;

  /// Puts this rank's piece at its place in batch.queries, on the device.
  virtual void fetch(Batch const& batch) = 0;
  /// Takes the final lists of this rank's piece, which are the first rows of `merged`, on the
  /// device. Batches come in order.
  virtual void deliver(Batch const& batch, Buffer const& merged) = 0;
};

/// Finds the neighbours of the queries numbered `queries`, at most `batch_size` at a time.
/// Collective. Each batch goes to all ranks, and an all-to-all brings each its piece's lists.
void search_in_batches(Communicator const& comm, ExecutionSpace const& space,
                       RankReferences& references, Client& client, BatchShape const& shape,
                       Range queries, std::int64_t batch_size);

} // namespace kith
