#include "distributed/owned_queries.hpp"

#include "base/transfer.hpp"

namespace kith {

std::int64_t OwnedQueries::bytes(BatchShape const& shape, std::int64_t queries) {
  return (shape.staged ? 2 : 1) * queries *
         (point_bytes(shape.type, shape.dimension) + list_bytes(shape.list_length));
}

OwnedQueries::OwnedQueries(Communicator const& comm, ExecutionSpace const& space,
                           Points const& mine, std::vector<std::int64_t> const* my_groups,
                           Partition owners, BatchShape const& shape, std::int64_t batch_size)
    : comm_(comm), space_(space), mine_(mine), my_groups_(my_groups), owners_(std::move(owners)) {
  std::int64_t const rows = std::min(batch_size, mine.rows);
  comm.together([&] {
    outgoing_ = Buffer("Kith::Owner::outgoing", rows, point_bytes(shape.type, shape.dimension),
                       shape.staged);
    returned_ = Buffer("Kith::Owner::returned", rows, list_bytes(shape.list_length), shape.staged);
  });
}

void OwnedQueries::fetch(Batch const& batch) {
  Range const whole = batch.pieces.whole();
  Range const piece = batch.pieces[comm_.rank()];
  Range const owned = whole.within(owners_[comm_.rank()]);
  comm_.together([&] {
    copy_to_device(space_, mine_.slice(owned.relative_to(owners_[comm_.rank()]).first, owned.count),
                   outgoing_.device());
    outgoing_.publish(space_, {0, owned.count});
  });
  Transfers transfers(comm_);
  for (int peer = 0; peer < comm_.size(); ++peer) {
    batch.queries.receive(transfers, peer, owners_[peer].within(piece).relative_to(whole));
    outgoing_.send(transfers, peer, batch.pieces[peer].within(owned).relative_to(owned));
  }
  transfers.wait();
  batch.queries.absorb(space_, piece.relative_to(whole));
}

void OwnedQueries::deliver(Batch const& batch, Buffer const& merged, Finish const& finish) {
  Range const piece = batch.pieces[comm_.rank()];
  Range const owned = batch.pieces.whole().within(owners_[comm_.rank()]);
  merged.publish(space_, {0, piece.count});
  Transfers transfers(comm_);
  for (int peer = 0; peer < comm_.size(); ++peer) {
    returned_.receive(transfers, peer, batch.pieces[peer].within(owned).relative_to(owned));
    merged.send(transfers, peer, owners_[peer].within(piece).relative_to(piece));
  }
  transfers.wait();
  comm_.together([&] {
    if (owned.count > 0) {
      returned_.absorb(space_, {0, owned.count});
      finish(owned.relative_to(owners_[comm_.rank()]), returned_.matrix<Neighbour>(owned.count));
    }
  });
}

} // namespace kith
