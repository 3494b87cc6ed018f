#include "distributed/slices.hpp"

#include "base/narrow.hpp"
#include "engine/memory_plan.hpp"
#include "engine/thresholds.hpp"
#include "metrics/check_values.hpp"
#include "query/finish.hpp"
#include "query/merge.hpp"
#include "scan/schedule.hpp"

namespace kith {
namespace {

/// Guessing costs up to three more passes over the slice, which only a large batch repays.
constexpr std::int64_t least_batch_to_guess = 1024;

NeighbourLists new_lists(Context const& context, char const* label, std::int64_t rows,
                         std::int64_t length) {
  NeighbourLists lists;
  context.comm.together(
      [&] { lists = uninitialised<NeighbourLists>(context.space, label, rows, length); });
  return lists;
}

/// The final lists of this rank's part of the queries, from each rank's lists of all.
NeighbourLists merged(Context const& context, Distributor& distributor, NeighbourLists const& lists,
                      Partition const& parts) {
  int const ranks = context.comm.size();
  std::int64_t const count = parts[context.comm.rank()].count;
  auto const length = narrow<std::int64_t>(lists.extent(1));
  NeighbourLists const partial = new_lists(context, "Kith::Slices::parts", ranks * count, length);
  NeighbourLists result = new_lists(context, "Kith::Slices::merged", count, length);
  distributor.move(lists.data(), spans_of(ranks, [&](int rank) { return parts[rank]; }),
                   partial.data(),
                   spans_of(ranks,
                            [&](int rank) {
                              return Range{rank * count, count};
                            }),
                   list_bytes(length));
  context.work([&] {
    merge(context.space,
          PartialLists(partial.data(), narrow<std::size_t>(ranks), result.extent(0),
                       result.extent(1)),
          result);
    context.space.fence();
  });
  return result;
}

} // namespace

OwnedQueries Slices::gather_all(Context const& context, Distributor& distributor,
                                Queries const& queries, Partition const& owners, Kind kind) const {
  ExecutionSpace const& space = context.space;
  int const ranks = context.comm.size();
  std::int64_t const total = owners.whole().count;
  bool const within = kind != Kind::nearest;
  bool const bounded = within || !context.comm.all(queries.thresholds == nullptr);
  bool const selves = within && queries.selves.exist();
  OwnedPoints points;
  Vector<std::int64_t> groups;
  Vector<double> thresholds;
  Vector<std::int64_t> my_indices;
  Vector<std::int64_t> indices;
  context.comm.together([&] {
    // Only here can an error name a query by its own number.
    check_values(space, queries.points, context.planner->definition(), Role::query, queries.first);
    points = {space, "Kith::Slices::queries", queries.points.type, total, queries.points.columns};
    groups =
        uninitialised<Vector<std::int64_t>>(space, "Kith::Slices::groups", grouped_ ? total : 0);
    thresholds =
        uninitialised<Vector<double>>(space, "Kith::Slices::thresholds", bounded ? total : 0);
    my_indices = indices_of(space, queries.selves, selves ? queries.count() : 0);
    indices =
        uninitialised<Vector<std::int64_t>>(space, "Kith::Slices::selves", selves ? total : 0);
  });
  Spans const out = spans_of(ranks, [&](int /*rank*/) { return Range{0, queries.count()}; });
  Spans const in = spans_of(ranks, [&](int rank) { return owners[rank]; });
  OwnedQueries all;
  distributor.move(queries.points.data, out, points.storage.data(), in,
                   point_bytes(queries.points.type, queries.points.columns));
  all.hold(points);
  if (grouped_) {
    distributor.move(queries.groups, out, groups.data(), in, sizeof(std::int64_t));
    all.hold_groups(groups);
  }
  if (bounded) {
    distributor.move(queries.thresholds, out, thresholds.data(), in, sizeof(double));
    all.hold_thresholds(thresholds);
  }
  if (selves) {
    distributor.move(my_indices.data(), out, indices.data(), in, sizeof(std::int64_t));
    all.hold_selves(indices);
  }
  return all;
}

// A rank with 1/P of the references holds about k/P of a query's neighbours, and should not refine
// k. So each rank first searches its own part of a batch, and from what it finds guesses the k-th
// key over all ranks. The others search under that guess. A count then proves it high enough, or
// the query is searched again. Lists hold only eligible references, so the proof stands under any
// restriction.
void Slices::search_with_guesses(Context const& context, Queries const& all,
                                 NeighbourLists const& lists) {
  Communicator const& comm = context.comm;
  ExecutionSpace const& space = context.space;
  auto const search = [&](Queries const& queries, Range rows) {
    mine_->nearest(context, queries.slice(rows), Destination(rows_of(lists, rows)));
  };
  Range const own = Partition({0, all.count()}, comm.size())[comm.rank()];
  search(all, own);
  // If references are in no special order, nine batches in ten have no guess that is too low.
  auto const length = narrow<std::int64_t>(lists.extent(1));
  double const risk = 0.1 / static_cast<double>(all.count());
  std::int64_t const rank =
      *fraction_ > 0 && *fraction_ < 1 ? likely_rank(length, *fraction_, risk) : length;
  Vector<double> const guesses = guess_thresholds(comm, space, lists, own, rank - 1);
  Queries bounded = all;
  bounded.thresholds = guesses.data();
  search(bounded, {0, own.first});
  search(bounded, {own.end(), all.count() - own.end()});

  std::vector<std::int64_t> const unproved = unproved_queries(comm, space, lists, guesses);
  Range const left{0, narrow<std::int64_t>(unproved.size())};
  std::int64_t const most = all.count() / parts_again;
  Statistics uncounted;
  for (std::int64_t step = 0; step < divide_up(left.count, most); ++step) {
    Range const part = left.part(step, most);
    Vector<std::int64_t> rows;
    OwnedQueries again;
    comm.together([&] {
      rows = upload(space, "Kith::Slices::unproved", values_of(unproved, part));
      again = gather(space, all, rows.data(), part.count);
    });
    NeighbourLists const found = new_lists(context, "Kith::Slices::again", part.count, length);
    mine_->nearest(context.counting_in(uncounted), again.view, Destination(found));
    context.work([&] { finish(space, all, found, Destination(lists), rows.data()); });
  }
}

void Slices::nearest(Context const& context, Queries const& queries,
                     Destination const& destination) {
  Communicator const& comm = context.comm;
  Distributor distributor(comm, context.space, staged_);
  Partition const owners(comm.gathered(queries.count()));
  Partition const parts(owners.whole(), comm.size());
  OwnedQueries const all = gather_all(context, distributor, queries, owners, Kind::nearest);
  NeighbourLists lists =
      new_lists(context, "Kith::Slices::lists", all.view.count(), destination.length);
  if (fraction_ && all.view.thresholds == nullptr && all.view.count() >= least_batch_to_guess) {
    search_with_guesses(context, all.view, lists);
  } else {
    mine_->nearest(context, all.view, Destination(lists));
  }
  lists = merged(context, distributor, lists, parts);
  if (!(owners == parts)) {
    Range const owned = owners[comm.rank()];
    Range const part = parts[comm.rank()];
    NeighbourLists const returned =
        new_lists(context, "Kith::Slices::returned", owned.count, destination.length);
    distributor.move(
        lists.data(),
        spans_of(comm.size(),
                 [&](int rank) { return owners[rank].within(part).relative_to(part); }),
        returned.data(),
        spans_of(comm.size(),
                 [&](int rank) { return parts[rank].within(owned).relative_to(owned); }),
        list_bytes(destination.length));
    lists = returned;
  }
  context.work([&] { finish(context.space, queries, lists, destination); });
}

} // namespace kith
