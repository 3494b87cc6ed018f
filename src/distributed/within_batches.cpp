#include "distributed/batches.hpp"

#include "base/narrow.hpp"

#include <fmt/core.h>

namespace kith {
namespace {

using Offsets = std::vector<std::int64_t>;

std::int64_t offset_at(Offsets const& offsets, std::int64_t query) {
  return offsets[narrow<std::size_t>(query)];
}

/// The items of some queries.
Range items_of(Offsets const& offsets, Range queries) {
  std::int64_t const first = offset_at(offsets, queries.first);
  return {first, offset_at(offsets, queries.end()) - first};
}

/// Lists that start at the first of these offsets.
WithinLists lists_from(ExecutionSpace const& space, Offsets offsets,
                       std::vector<Neighbour> const& items) {
  std::int64_t const first = offsets.front();
  for (std::int64_t& offset : offsets) {
    offset -= first;
  }
  return {upload(space, "Kith::Exchange::offsets", offsets), offsets.back(),
          upload(space, "Kith::Exchange::items", items)};
}

template <class T>
void send(Transfers& transfers, int peer, std::vector<T> const& values, Range part) {
  transfers.send(peer, reinterpret_cast<char const*>(values.data() + part.first),
                 part.count * std::int64_t{sizeof(T)});
}

template <class T>
void receive(Transfers& transfers, int peer, std::vector<T>& values) {
  transfers.receive(peer, reinterpret_cast<char*>(values.data()),
                    narrow<std::int64_t>(values.size() * sizeof(T)));
}

/// The all-to-all of complete lists, and their merge. It goes through the host, which has to learn
/// the sizes anyway.
WithinLists exchange(Communicator const& comm, ExecutionSpace const& space, Partition const& takers,
                     WithinLists const& found, Offsets const& offsets) {
  if (comm.size() == 1) {
    return found;
  }
  auto const ranks = narrow<std::size_t>(comm.size());
  std::vector<Offsets> their_offsets(ranks,
                                     Offsets(narrow<std::size_t>(takers[comm.rank()].count + 1)));
  std::vector<std::vector<Neighbour>> their_items(ranks);
  std::vector<Neighbour> items;
  Transfers transfers(comm);
  for (int peer = 0; peer < comm.size(); ++peer) {
    receive(transfers, peer, their_offsets[narrow<std::size_t>(peer)]);
    send(transfers, peer, offsets, {takers.place(peer).first, takers[peer].count + 1});
  }
  transfers.wait();
  comm.together([&] {
    items = fetch(space, found.items.data(), found.total);
    for (std::size_t peer = 0; peer < ranks; ++peer) {
      Offsets const& theirs = their_offsets[peer];
      their_items[peer].resize(narrow<std::size_t>(theirs.back() - theirs.front()));
    }
  });
  for (int peer = 0; peer < comm.size(); ++peer) {
    receive(transfers, peer, their_items[narrow<std::size_t>(peer)]);
    send(transfers, peer, items, items_of(offsets, takers.place(peer)));
  }
  transfers.wait();
  WithinLists merged;
  comm.together([&] {
    items = std::vector<Neighbour>();
    std::vector<WithinLists> parts;
    for (std::size_t peer = 0; peer < ranks; ++peer) {
      parts.push_back(lists_from(space, their_offsets[peer], std::exchange(their_items[peer], {})));
    }
    merged = merge(space, parts);
  });
  return merged;
}

/// The longest runs of `rows` that have at most `room` neighbours each.
std::vector<Range> runs_that_fit(Range rows, Offsets const& offsets, std::int64_t room) {
  std::vector<Range> runs;
  for (std::int64_t first = 0; first < rows.count; first += runs.back().count) {
    if (std::int64_t const own = items_of(offsets, {first, 1}).count; own > room) {
      refuse_query(rows.first + first, own, room);
    }
    runs.push_back({rows.first + first, greatest(1, rows.count - first, [&](std::int64_t count) {
                      return items_of(offsets, {first, count}).count <= room;
                    })});
  }
  return runs;
}

/// Delivers the lists of `rows`, or else returns the runs in which to search them again.
std::vector<Range> search_rows(Batches const& batches, WithinSearch const& search,
                               Batch const& batch, Range rows) {
  Communicator const& comm = batches.comm;
  ExecutionSpace const& space = batches.space;
  std::int64_t const room = search.room();
  Radii const radii = search.radii(rows);
  Thresholds thresholds;
  comm.together([&] { thresholds = thresholds_for(space, search.metric, radii, 0, rows.count); });
  BatchQueries queries = batch.part(rows);
  queries.first += search.self_shift.value_or(0);
  WithinLists lists = batches.references.search_within(space, queries, thresholds,
                                                       search.self_shift.has_value(), room);
  Offsets offsets;
  comm.together([&] { offsets = fetch(space, lists.offsets.data(), rows.count + 1); });
  Offsets all = offsets;
  comm.reduce(all, Reduction::sum);

  Partition const takers = search.takers(rows);
  Range const mine = takers.place(comm.rank());
  bool const fits = lists.complete() && items_of(all, mine).count <= room;
  if (comm.all(fits)) {
    lists = exchange(comm, space, takers, lists, offsets);
  } else if (search.splits) {
    return runs_that_fit(rows, all, room);
  } else {
    comm.together([&] {
      lists = lists_from(space, {all.begin() + mine.first, all.begin() + mine.end() + 1}, {});
    });
  }
  search.deliver(rows, batch.part(takers[comm.rank()]), lists);
  return {};
}

} // namespace

void refuse_query(std::int64_t query, std::int64_t neighbours, std::int64_t room) {
  throw SharedError(fmt::format("query {} has {} neighbours, and memory has room for {}. Use a "
                                "smaller radius or more memory, or only count.",
                                query, neighbours, room));
}

void search_within(Batches const& batches, WithinSearch const& search) {
  batches.for_each([&](Batch const& batch) {
    for (Range const run : search_rows(batches, search, batch, batch.pieces.whole())) {
      search_rows(batches, search, batch, run);
    }
  });
}

} // namespace kith
