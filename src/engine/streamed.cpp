#include "engine/streamed.hpp"

#include "base/narrow.hpp"
#include "engine/thresholds.hpp"
#include "query/finish.hpp"
#include "query/merge.hpp"

#include <ctime>

namespace kith {
namespace {

/// The time that the calling thread has spent on a core.
double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

} // namespace

Streamed::Streamed(Context const& context, RowSource const& source, std::int64_t first_row,
                   RestrictedRows const& restricted, Shape const& shape, std::int64_t chunk)
    : source_(source), first_row_(first_row), restricted_(restricted), shape_(shape), chunk_(chunk),
      steps_(context.comm.reduced(std::max<std::int64_t>(divide_up(restricted.rows, chunk), 1),
                                  Reduction::maximum)) {
  context.comm.together([&] {
    for (PinnedBytes& bytes : chunks_) {
      bytes = PinnedBytes(Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Streamed::chunk"),
                          narrow<std::size_t>(chunk * point_bytes(source.type, source.columns)));
    }
  });
}

// A read that waits for a disk overlaps the search. On a CPU, one that computes (from the page
// cache, or text) cannot, and would only take cores from threads that the others then wait for.
std::future<Points> Streamed::start_reading(std::int64_t step) {
  Range const rows = Range{first_row_, restricted_.rows}.part(step, chunk_);
  char* const out = chunks_.at(narrow<std::size_t>(step % 2)).data();
  auto const when = on_gpu || reads_wait_ ? std::launch::async : std::launch::deferred;
  return std::async(when, [this, rows, out] {
    Stopwatch const watch;
    double const before = thread_seconds();
    if (rows.count > 0) {
      source_.read(rows.first, rows.count, out);
    }
    reads_wait_ = thread_seconds() - before < watch.seconds() / 2;
    return Points(out, source_.type, rows.count, source_.columns);
  });
}

void Streamed::for_each_chunk(Context const& context, std::int64_t queries,
                              std::function<void(std::int64_t step)> const& before,
                              std::function<void(Context const&, LocalSearch&)> const& search) {
  shape_.queries = queries;
  Options options = context.planner->options();
  options.borrow = true;
  std::future<Points> next;
  context.comm.together([&] { next = start_reading(0); });
  for (std::int64_t step = 0; step < steps_; ++step) {
    before(step);
    context.work([&] {
      Points const chunk = next.get();
      if (step + 1 < steps_) {
        next = start_reading(step + 1);
      }
      RestrictedRows const rows = restricted_.slice(Range{0, restricted_.rows}.part(step, chunk_));
      options.index_offset = rows.index_offset;
      Planner planner = context.planner->without_history();
      Statistics uncounted; // A query counts once, by its first chunk.
      Context own = step == 0 ? context : context.counting_in(uncounted);
      own.planner = &planner;
      Shard shard(context.space, chunk, options);
      std::shared_ptr<WrappedReferences> wrapped;
      LocalSearch chunk_search(own, shard, wrapped, rows, shape_);
      search(own, chunk_search);
    });
    context.pauses->pause(static_cast<double>(step + 1) / static_cast<double>(steps_));
  }
}

void Streamed::nearest(Context const& context, Queries const& queries,
                       Destination const& destination) {
  ExecutionSpace const& space = context.space;
  auto const count = narrow<std::size_t>(queries.count());
  auto const length = narrow<std::size_t>(destination.length);
  NeighbourLists best(destination.lists, destination.is_final() ? 0 : count, length);
  NeighbourLists both; // The best so far, and then the best of one chunk: the parts of a merge.
  context.comm.together([&] {
    both = uninitialised<NeighbourLists>(space, "Kith::Streamed::lists", 2 * count, length);
    if (destination.is_final()) {
      best = uninitialised<NeighbourLists>(space, "Kith::Streamed::best", count, length);
    }
  });
  Vector<double> thresholds;
  Queries bounded = queries;
  auto const before = [&](std::int64_t step) {
    if (step > 0) {
      thresholds = conservative_thresholds(context.comm, space, best);
      bounded.thresholds = thresholds.data();
    }
  };
  for_each_chunk(context, queries.count(), before, [&](Context const& own, LocalSearch& search) {
    if (thresholds.size() == 0) {
      search.nearest(own, bounded, Destination(best));
      return;
    }
    search.nearest(own, bounded, Destination(rows_of(both, {queries.count(), queries.count()})));
    Kokkos::deep_copy(space, rows_of(both, {0, queries.count()}), best);
    merge(space, PartialLists(both.data(), 2, count, length), best);
    space.fence();
  });
  if (destination.is_final()) {
    context.work([&] { finish(space, queries, best, destination); });
  }
}

WithinLists Streamed::within(Context const& context, Queries const& queries, std::int64_t room) {
  WithinLists lists;
  for_each_chunk(
      context, queries.count(), [](std::int64_t /*step*/) {},
      [&](Context const& own, LocalSearch& search) {
        WithinLists const found =
            search.within(own, queries, std::max<std::int64_t>(room - lists.total, 0));
        lists = lists.total == 0 ? found : merge(context.space, {lists, found});
      });
  return lists;
}

} // namespace kith
