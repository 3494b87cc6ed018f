#include "distributed/batches.hpp"

#include "core/narrow.hpp"
#include "select/merge.hpp"

namespace kith {
namespace {

/// Gives every rank the pieces of all the others.
void gather_queries(Communicator const& comm, ExecutionSpace const& space, Batch const& batch) {
  if (comm.size() == 1) {
    return;
  }
  Range const mine = batch.pieces.place(comm.rank());
  batch.queries.publish(space, mine);
  Transfers transfers(comm);
  for (int step = 1; step < comm.size(); ++step) {
    int const peer = (comm.rank() + step) % comm.size(); // So that no rank is everyone's first.
    batch.queries.receive(transfers, peer, batch.pieces.place(peer));
    batch.queries.send(transfers, peer, mine);
  }
  transfers.wait();
  batch.queries.absorb(space, {0, batch.pieces.whole().count});
}

/// The all-to-all of one batch's lists, and their merge.
class Exchange {
public:
  Exchange(Communicator const& comm, ExecutionSpace const& space, BatchShape const& shape,
           std::int64_t batch_size)
      : comm_(comm), space_(space), list_length_(shape.list_length), transfers_(comm) {
    if (comm.size() > 1) {
      std::int64_t const piece = runs_in(batch_size, comm.size());
      std::int64_t const row = list_bytes(list_length_);
      comm.together([&] {
        parts_ = Buffer("Kith::Exchange::parts", comm.size() * piece, row, shape.staged);
        merged_ = Buffer("Kith::Exchange::merged", piece, row, shape.staged);
      });
    }
  }

  void start(Batch const& batch) {
    if (comm_.size() == 1) {
      return;
    }
    batch.lists.publish(space_, {0, batch.pieces.whole().count});
    std::int64_t const mine = batch.pieces[comm_.rank()].count;
    for (int step = 0; step < comm_.size(); ++step) {
      int const peer = (comm_.rank() + step) % comm_.size();
      parts_.receive(transfers_, peer, {peer * mine, mine});
      batch.lists.send(transfers_, peer, batch.pieces.place(peer));
    }
  }

  /// The final lists of this rank's piece.
  Buffer const& finish(Batch const& batch) {
    if (comm_.size() == 1) {
      return batch.lists;
    }
    transfers_.wait();
    std::int64_t const mine = batch.pieces[comm_.rank()].count;
    comm_.together([&] {
      if (mine > 0) {
        parts_.absorb(space_, {0, comm_.size() * mine});
        PartialLists const parts(parts_.matrix<Neighbour>(0).data(),
                                 narrow<std::size_t>(comm_.size()), narrow<std::size_t>(mine),
                                 narrow<std::size_t>(list_length_));
        merge(space_, parts, merged_.matrix<Neighbour>(mine));
        space_.fence();
      }
    });
    return merged_;
  }

private:
  Communicator const& comm_;
  ExecutionSpace space_;
  std::int64_t list_length_;
  Buffer parts_;
  Buffer merged_;
  Transfers transfers_; // Last, so that it has waited before the buffers go.
};

} // namespace

void search_in_batches(Communicator const& comm, ExecutionSpace const& space,
                       RankReferences& references, Client& client, BatchShape const& shape,
                       Range queries, std::int64_t batch_size) {
  if (queries.count == 0) {
    return;
  }
  std::int64_t const steps = runs_in(queries.count, batch_size);
  batch_size = runs_in(queries.count, steps); // No short batch at the end.

  std::vector<Batch> batches(shape.overlap && steps > 1 ? 2 : 1);
  comm.together([&] {
    for (Batch& batch : batches) {
      batch.queries = Buffer("Kith::Batch::queries", batch_size,
                             point_bytes(shape.type, shape.dimension), shape.staged);
      batch.lists =
          Buffer("Kith::Batch::lists", batch_size, list_bytes(shape.list_length), shape.staged);
    }
  });
  Exchange exchange(comm, space, shape, batch_size);

  Batch const* previous = nullptr; // Searched, and not yet exchanged.
  for (std::int64_t step = 0; step < steps; ++step) {
    Batch& batch = batches[narrow<std::size_t>(step) % batches.size()];
    Range const rows = queries.run(step, batch_size);
    batch.pieces = Partition(rows, comm.size());
    client.fetch(batch);
    gather_queries(comm, space, batch);

    // Started only now, or the queries would have had to queue behind these lists.
    if (previous != nullptr) {
      exchange.start(*previous);
    }
    references.search(space, batch.pieces, batch.queries.points(shape.type, rows.count),
                      batch.lists.matrix<Neighbour>(rows.count));
    if (previous != nullptr) {
      client.deliver(*previous, exchange.finish(*previous));
    }

    if (shape.overlap && step + 1 < steps) {
      previous = &batch;
    } else {
      exchange.start(batch);
      client.deliver(batch, exchange.finish(batch));
    }
  }
}

} // namespace kith
