#include "distributed/references.hpp"

#include "core/narrow.hpp"
#include "distributed/stopwatch.hpp"
#include "distributed/thresholds.hpp"
#include "select/merge.hpp"

namespace kith {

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

std::future<Points> StreamedReferences::start_reading(std::int64_t step) const {
  Range const rows = source_.rows.run(step, source_.chunk);
  char* const out = chunks_.at(narrow<std::size_t>(step % 2)).data();
  return std::async(std::launch::async, [this, rows, out] {
    source_.read(rows, out);
    return Points(out, source_.type, rows.count, source_.dimension);
  });
}

void StreamedReferences::search(ExecutionSpace const& space, Partition const& pieces,
                                Points const& queries, NeighbourLists const& lists) {
  Range const all{0, queries.rows};
  NeighbourLists both; // The best so far, and then the best of one chunk: the parts of a merge.
  std::future<Points> next;
  comm_.together([&] {
    both = uninitialised<NeighbourLists>(space, "Kith::Stream::lists", 2 * lists.extent(0),
                                         lists.extent(1));
    next = start_reading(0);
  });

  for (std::int64_t step = 0; step < steps_; ++step) {
    Thresholds const thresholds = step == 0 ? Thresholds() : safe_thresholds(comm_, space, lists);
    auto const search_chunk = [&] {
      Points const chunk = next.get();
      if (step + 1 < steps_) {
        next = start_reading(step + 1);
      }
      options_.index_offset = source_.rows.run(step, source_.chunk).first;
      Shard const shard(space, chunk, options_);
      NeighbourLists const found = step == 0 ? lists : rows_of(both, {all.count, all.count});
      shard.search(space, queries, pieces.whole().first, found, thresholds);
      if (step > 0) {
        Kokkos::deep_copy(space, rows_of(both, all), lists);
        merge(space, PartialLists(both.data(), 2, lists.extent(0), lists.extent(1)), lists);
        space.fence();
      }
    };
    comm_.together([&] { timed(busy_seconds_, search_chunk); });
    source_.passed(static_cast<double>(step + 1) / static_cast<double>(steps_));
  }
}

} // namespace kith
