#include "distributed/references.hpp"

#include "base/narrow.hpp"
#include "base/stopwatch.hpp"
#include "distributed/thresholds.hpp"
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

StreamedReferences::StreamedReferences(Communicator const& comm, Source source,
                                       Options const& options)
    : comm_(comm), source_(std::move(source)), options_(options),
      steps_(comm.reduced(runs_in(source_.rows.count, source_.chunk), Reduction::maximum)) {
  options_.borrow = true;
  comm.together([&] {
    for (Chunk& chunk : chunks_) {
      chunk =
          Chunk(Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Stream::chunk"),
                narrow<std::size_t>(source_.chunk * point_bytes(source_.type, source_.dimension)));
    }
  });
}

// A read that waits for a disk overlaps the search. On a CPU, one that computes (from the page
// cache, or text) cannot, and would only take cores from threads that the others then wait for.
std::future<Points> StreamedReferences::start_reading(std::int64_t step) {
  Range const rows = source_.rows.run(step, source_.chunk);
  char* const out = chunks_.at(narrow<std::size_t>(step % 2)).data();
  auto const when = on_gpu || reads_wait_ ? std::launch::async : std::launch::deferred;
  return std::async(when, [this, rows, out] {
    Stopwatch const watch;
    double const before = thread_seconds();
    source_.read(rows, out);
    reads_wait_ = thread_seconds() - before < watch.seconds() / 2;
    return Points(out, source_.type, rows.count, source_.dimension);
  });
}

void StreamedReferences::restrict_to(ExecutionSpace const& /*space*/,
                                     Restriction const& restriction, std::int64_t first_group) {
  restriction_ = &restriction;
  first_group_ = first_group;
}

void StreamedReferences::for_each_chunk(ExecutionSpace const& space, BatchQueries const& queries,
                                        std::function<void(std::int64_t step)> const& before,
                                        ChunkSearch const& search) {
  std::future<Points> next;
  comm_.together([&] { next = start_reading(0); });
  for (std::int64_t step = 0; step < steps_; ++step) {
    before(step);
    auto const search_chunk = [&] {
      Points const chunk = next.get();
      if (step + 1 < steps_) {
        next = start_reading(step + 1);
      }
      Range const rows = source_.rows.run(step, source_.chunk);
      options_.index_offset = rows.first;
      EligibleRows const eligible(space, *restriction_, rows.count, rows.first,
                                  first_group_ + rows.relative_to(source_.rows).first);
      search(Shard(space, chunk, options_), eligible.for_queries(queries.groups));
    };
    comm_.together([&] { timed(busy_seconds_, search_chunk); });
    source_.passed(static_cast<double>(step + 1) / static_cast<double>(steps_));
  }
}

void StreamedReferences::search(ExecutionSpace const& space, Partition const& /*pieces*/,
                                BatchQueries const& queries, NeighbourLists const& lists) {
  Range const all{0, queries.points.rows};
  NeighbourLists both; // The best so far, and then the best of one chunk: the parts of a merge.
  comm_.together([&] {
    both = uninitialised<NeighbourLists>(space, "Kith::Stream::lists", 2 * lists.extent(0),
                                         lists.extent(1));
  });
  bool first = true;
  Thresholds thresholds;
  auto const before = [&](std::int64_t step) {
    first = step == 0;
    thresholds = first ? Thresholds() : conservative_thresholds(comm_, space, lists);
  };
  for_each_chunk(space, queries, before, [&](Shard const& shard, Eligibility const& eligibility) {
    NeighbourLists const found = first ? lists : rows_of(both, {all.count, all.count});
    shard.search(space, queries.points, queries.first, found, thresholds, eligibility);
    if (!first) {
      Kokkos::deep_copy(space, rows_of(both, all), lists);
      merge(space, PartialLists(both.data(), 2, lists.extent(0), lists.extent(1)), lists);
      space.fence();
    }
  });
}

WithinLists StreamedReferences::search_within(ExecutionSpace const& space,
                                              BatchQueries const& queries,
                                              Thresholds const& thresholds, bool skip_self,
                                              std::int64_t most) {
  WithinLists lists;
  auto const search = [&](Shard const& shard, Eligibility const& eligibility) {
    WithinLists const found =
        shard.search_within(space, queries.points, queries.first, thresholds, skip_self,
                            std::max<std::int64_t>(most - lists.total, 0), eligibility);
    lists = lists.total == 0 ? found : merge(space, {lists, found});
  };
  for_each_chunk(
      space, queries, [](std::int64_t /*step*/) {}, search);
  return lists;
}

} // namespace kith
