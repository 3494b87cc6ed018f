// A query's ball is known from the start, so it goes straight to every region that it reaches.

#include "distributed/regions/regions.hpp"

#include "base/narrow.hpp"
#include "distributed/regions/costs.hpp"
#include "distributed/regions/join.hpp"
#include "metrics/check_values.hpp"

namespace kith::regions {
namespace {

using Numbers = Vector<std::int64_t>;

/// What some visits brought back: a list for each row of their route.
struct Replies {
  Route route;
  WithinLists lists;
};

Numbers numbers_from(ExecutionSpace const& space, std::int64_t first, std::int64_t count) {
  auto numbers = uninitialised<Numbers>(space, "Kith::Regions::numbers", count);
  Kokkos::parallel_for(
      "Kith::Regions::number", range(space, count),
      KOKKOS_LAMBDA(std::int64_t i) { numbers[i] = first + i; });
  return numbers;
}

/// A region's lists, before they are sent.
struct Found {
  WithinLists lists;
  Numbers indices;            ///< Of the region's references.
  std::int64_t const* selves; ///< The index that each query must not get; may be null.
  Eligibility eligibility;

  /// A point is at distance 0 from itself, so even a count has it if it is here and eligible.
  KOKKOS_FUNCTION bool has_self(std::int64_t query) const {
    if (selves == nullptr) {
      return false;
    }
    auto const size = static_cast<std::int64_t>(indices.size());
    std::int64_t const row =
        partition_point(size, [&](std::int64_t i) { return indices[i] < selves[query]; });
    return row < size && indices[row] == selves[query] && eligibility.admits(query, row);
  }
};

/// With one spare element.
Numbers lengths_of(ExecutionSpace const& space, Found const& found) {
  auto lengths =
      uninitialised<Numbers>(space, "Kith::Regions::lengths", found.lists.offsets.size());
  Kokkos::parallel_for(
      "Kith::Regions::lengths", range(space, narrow<std::int64_t>(lengths.size()) - 1),
      KOKKOS_LAMBDA(std::int64_t query) {
        lengths[query] = found.lists.offsets[query + 1] - found.lists.offsets[query] -
                         (found.has_self(query) ? 1 : 0);
      });
  return lengths;
}

/// Copies the items without the queries' own, and with their indices among all references.
void renumber(ExecutionSpace const& space, Found const& found, WithinLists const& lists) {
  Kokkos::parallel_for(
      "Kith::Regions::renumber_within",
      range(space, narrow<std::int64_t>(lists.offsets.size()) - 1),
      KOKKOS_LAMBDA(std::int64_t query) {
        std::int64_t next = lists.offsets[query];
        for (auto i = found.lists.offsets[query]; i < found.lists.offsets[query + 1]; ++i) {
          Neighbour const item = found.lists.items[i];
          std::int64_t const index = found.indices[item.index];
          if (found.selves == nullptr || index != found.selves[query]) {
            lists.items[next++] = {item.key, index};
          }
        }
      });
  space.fence();
}

/// Turns lengths into lists without items.
WithinLists lists_of(ExecutionSpace const& space, Numbers const& lengths) {
  return {lengths, counts_to_offsets(space, lengths), {}};
}

void make_room(ExecutionSpace const& space, WithinLists& lists) {
  lists.items = uninitialised<Vector<Neighbour>>(space, "Kith::Regions::items", lists.total);
}

/// Where the items of each rank's lists are.
Spans items_of(ExecutionSpace const& space, WithinLists const& lists, Spans const& spans) {
  Vector<Range> const items = upload(space, "Kith::Regions::spans", spans);
  Numbers const offsets = lists.offsets;
  auto const count = narrow<std::int64_t>(spans.size());
  Kokkos::parallel_for(
      "Kith::Regions::spans", range(space, count), KOKKOS_LAMBDA(std::int64_t rank) {
        Range const rows = items[rank];
        items[rank] = {offsets[rows.first], offsets[rows.first + rows.count] - offsets[rows.first]};
      });
  return fetch(space, items.data(), count);
}

/// Adds the replies' lengths to `filled`, and their items to `all` if that has room for them.
void add_replies(ExecutionSpace const& space, Replies const& replies, Numbers const& filled,
                 WithinLists const& all) {
  std::uint32_t const* const queries = replies.route.rows().data();
  WithinLists const lists = replies.lists;
  for (Range const span : replies.route.out()) {
    Kokkos::parallel_for(
        "Kith::Regions::add_replies", range(space, span.count), KOKKOS_LAMBDA(std::int64_t i) {
          std::int64_t const query = queries[span.first + i];
          std::int64_t const first = lists.offsets[span.first + i];
          std::int64_t const added = lists.offsets[span.first + i + 1] - first;
          if (all.items.size() > 0) {
            join(all.items.data() + all.offsets[query], filled[query], lists.items.data() + first,
                 added);
          }
          filled[query] += added;
        });
  }
  space.fence();
}

Numbers zeros(ExecutionSpace const& space, std::int64_t count) {
  return Numbers(Kokkos::view_alloc(space, std::string("Kith::Regions::lengths")),
                 narrow<std::size_t>(count));
}

} // namespace

WithinLists Regions::search_within(ExecutionSpace const& space, BatchQueries const& mine,
                                   std::int64_t piece, Thresholds const& thresholds, bool skip_self,
                                   std::int64_t room) {
  Points const& queries = mine.points;
  Numbers numbers;
  Numbers lengths;
  comm_.together([&] {
    check_values(space, queries, definition_of(shard_->options(), queries.type, queries.columns),
                 Role::query, mine.first);
    numbers = numbers_from(space, mine.first, skip_self ? queries.rows : 0);
    lengths = zeros(space, queries.rows + 1);
  });
  Distributor there(comm_, space, staged_, statistics_.partition_bytes);
  Distributor back(comm_, space, staged_, statistics_.result_bytes);
  std::vector<Replies> kept;
  std::int64_t held = 0;
  bool fits = room > 0;

  auto const visit = [&](Route const& route) {
    statistics_.visits += route.sent();
    Forwarded const forwarded = receive(there, route, queries, mine.groups);
    Vector<char> const limits = route.forward(there, thresholds.data(), sizeof(double));
    Vector<char> const selves =
        skip_self ? route.forward(there, numbers.data(), sizeof(std::int64_t)) : Vector<char>();
    Found found{{}, indices_, as<std::int64_t>(selves), eligibility_of(forwarded)};
    Numbers sent;
    Numbers received;
    work([&] {
      found.lists = shard_->search_within(
          space, forwarded.points, 0,
          Thresholds(as<double>(limits), narrow<std::size_t>(forwarded.points.rows)), false,
          fits ? room + forwarded.points.rows : 0, found.eligibility);
      sent = lengths_of(space, found);
      received = zeros(space, route.sent() + 1);
    });
    back.move(sent.data(), route.in(), received.data(), route.out(), sizeof(std::int64_t));
    Replies replies{route, {}};
    comm_.together([&] {
      replies.lists = lists_of(space, received);
      add_replies(space, replies, lengths, {});
    });
    held += replies.lists.total;
    fits = comm_.all(fits && found.lists.complete() && held <= room);
    if (!fits) {
      kept.clear();
      return;
    }
    WithinLists outgoing;
    Spans out;
    Spans in;
    work([&] {
      outgoing = lists_of(space, sent);
      make_room(space, outgoing);
      renumber(space, found, outgoing);
      found.lists = {};
      make_room(space, replies.lists);
      out = items_of(space, outgoing, route.in());
      in = items_of(space, replies.lists, route.out());
    });
    back.move(outgoing.items.data(), out, replies.lists.items.data(), in, sizeof(Neighbour));
    kept.push_back(replies);
  };
  map_->for_each_visit(there, queries, thresholds.data(), -1,
                       limits_for(piece, comm_.size()).forwarded, visit);

  WithinLists all;
  work([&] {
    all = lists_of(space, lengths);
    if (fits) {
      make_room(space, all);
      Numbers const filled = zeros(space, queries.rows);
      for (Replies const& replies : kept) {
        add_replies(space, replies, filled, all);
      }
    }
  });
  return all;
}

void Regions::search_within(ExecutionSpace const& space, Range queries, std::int64_t batch,
                            WithinSearch const& search,
                            std::function<BatchQueries(Partition const&)> const& fetch) {
  std::int64_t const room = search.room();
  // The first batch is a guess that lists are short, and costs a search if they are not.
  std::int64_t size =
      room > 0 ? std::clamp<std::int64_t>(room / 64 * comm_.size(), 1, batch) : batch;
  while (queries.count > 0) {
    Range const rows = queries.run(0, size);
    Partition const pieces = search.takers(rows);
    BatchQueries const mine = fetch(pieces);
    Radii const radii = search.radii(pieces[comm_.rank()]);
    Thresholds thresholds;
    comm_.together(
        [&] { thresholds = thresholds_for(space, search.metric, radii, 0, mine.points.rows); });
    WithinLists const lists = search_within(space, mine, runs_in(batch, comm_.size()), thresholds,
                                            search.self_shift.has_value(), room);
    std::int64_t const longest = comm_.reduced(lists.total, Reduction::maximum);
    bool const fits = room == 0 || comm_.all(lists.complete());
    if (fits) {
      search.deliver(rows, mine, lists);
      queries = {rows.end(), queries.count - rows.count};
    } else if (rows.count == 1) {
      refuse_query(rows.first, longest, room);
    }
    if (room > 0) {
      double const spare = 0.75 * static_cast<double>(room) / static_cast<double>(longest + 1);
      size = std::llround(static_cast<double>(rows.count) * std::min(spare, fits ? 2.0 : 0.5));
      size = std::clamp<std::int64_t>(size, 1, batch);
    }
  }
}

} // namespace kith::regions
