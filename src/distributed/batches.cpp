#include "distributed/batches.hpp"

#include "base/narrow.hpp"
#include "query/merge.hpp"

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

  void wait() { transfers_.wait(); }

  /// The final lists of this rank's piece.
  Buffer const& finish(Batch const& batch) {
    if (comm_.size() == 1) {
      return batch.lists;
    }
    wait();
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

void Batches::for_each(std::function<void(Batch const&)> const& turn) const {
  if (queries.count == 0) {
    return;
  }
  std::int64_t const steps = runs_in(queries.count, most);
  std::int64_t const size = runs_in(queries.count, steps); // No short batch at the end.

  std::vector<Batch> batches(shape.overlap && steps > 1 ? 2 : 1);
  comm.together([&] {
    for (Batch& batch : batches) {
      batch.type = shape.type;
      batch.queries = Buffer("Kith::Batch::queries", size, point_bytes(shape.type, shape.dimension),
                             shape.staged);
      batch.lists = Buffer("Kith::Batch::lists", size, list_bytes(shape.list_length), shape.staged);
    }
  });
  for (std::int64_t step = 0; step < runs_in(queries.count, size); ++step) {
    Batch& batch = batches[narrow<std::size_t>(step) % batches.size()];
    batch.pieces = Partition(queries.run(step, size), comm.size());
    source.fetch(batch);
    gather_queries(comm, space, batch);
    if (auto const groups = source.groups(batch.pieces.whole()); !groups.empty()) {
      comm.together([&] { batch.groups = upload(space, "Kith::Batch::groups", groups); });
    }
    turn(batch);
  }
}

void search_nearest(Batches const& batches, DeliverNearest const& deliver) {
  Exchange exchange(batches.comm, batches.space, batches.shape,
                    std::min(batches.most, batches.queries.count));
  Batch const* previous = nullptr; // Searched, and not yet exchanged.
  batches.for_each([&](Batch const& batch) {
    Range const rows = batch.pieces.whole();
    // Started only now, or the queries would have had to queue behind these lists.
    if (previous != nullptr) {
      exchange.start(*previous);
    }
    try {
      batches.references.search(batches.space, batch.pieces, batch.part(rows),
                                batch.lists.matrix<Neighbour>(rows.count));
    } catch (...) {
      exchange.wait(); // The batch that is being sent is about to go.
      throw;
    }
    if (previous != nullptr) {
      deliver(*previous, exchange.finish(*previous));
    }

    if (batches.shape.overlap && rows.end() < batches.queries.end()) {
      previous = &batch;
    } else {
      exchange.start(batch);
      deliver(batch, exchange.finish(batch));
    }
  });
}

} // namespace kith
