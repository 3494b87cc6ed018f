// A radius search in slices. Lists differ in length, so their lengths travel first.

#include "distributed/slices.hpp"

namespace kith {

WithinLists Slices::within(Context const& context, Queries const& queries, std::int64_t room) {
  Communicator const& comm = context.comm;
  ExecutionSpace const& space = context.space;
  int const ranks = comm.size();
  std::int64_t const count = queries.count();
  Distributor distributor(comm, space, staged_);
  Partition const owners(comm.gathered(count));
  WithinLists found = mine_->within(
      context, gather_all(context, distributor, queries, owners, Kind::within).view, room);

  // Each rank's lists of this one's queries, one rank after another.
  Spans const out = spans_of(ranks, [&](int rank) { return owners[rank]; });
  Spans const in = spans_of(ranks, [&](int rank) { return Range{rank * count, count}; });
  WithinLists partial = move_lengths(distributor, found, out, in);
  if (comm.all(found.complete() && partial.total <= room)) {
    move_items(distributor, found, out, partial, in);
  }
  WithinLists merged;
  context.work([&] {
    found = {};
    std::vector<WithinLists> parts;
    for (Range const rows : in) {
      parts.push_back(lists_of(space, partial, rows));
    }
    merged = merge(space, parts);
  });
  return merged;
}

} // namespace kith
