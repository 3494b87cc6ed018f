#include "distributed/references.hpp"

#include "base/narrow.hpp"
#include "base/stopwatch.hpp"
#include "distributed/subsets.hpp"
#include "distributed/thresholds.hpp"
#include "scan/refine.hpp"
#include "scan/schedule.hpp"
#include "tree/output.hpp"

namespace kith {
namespace {

// Guessing costs up to three more passes over the shard, which only a large batch repays.
constexpr std::int64_t least_batch_to_guess = 1024;

enum class Direction { gather, scatter };

/// Copies between the rows of `spread` that `rows` names and consecutive rows of `packed`.
template <class T>
void copy_rows(ExecutionSpace const& space, Direction direction, Vector<std::int64_t> const& rows,
               T* spread, T* packed, std::int64_t width) {
  Kokkos::parallel_for(
      "Kith::Resident::copy_rows", range(space, narrow<std::int64_t>(rows.size()) * width),
      KOKKOS_LAMBDA(std::int64_t i) {
        T& there = spread[rows(i / width) * width + i % width];
        if (direction == Direction::gather) {
          packed[i] = there;
        } else {
          there = packed[i];
        }
      });
}

/// Replaces the lists of `count` chosen queries by lists found without a threshold.
void search_again(ExecutionSpace const& space, Shard const& shard, Points const& queries,
                  NeighbourLists const& lists, Eligibility eligibility, std::int64_t const* chosen,
                  std::int64_t count) {
  auto const rows = uninitialised<Vector<std::int64_t>>(space, "Kith::Resident::rows", count);
  Kokkos::deep_copy(space, rows,
                    Kokkos::View<std::int64_t const*, Kokkos::HostSpace>(chosen, rows.size()));
  std::int64_t const row_bytes = point_bytes(queries.type, queries.columns);
  Buffer const points("Kith::Resident::queries", count, row_bytes, false);
  auto const found =
      uninitialised<NeighbourLists>(space, "Kith::Resident::lists", count, lists.extent(1));

  copy_rows(space, Direction::gather, rows, static_cast<char*>(const_cast<void*>(queries.data)),
            points.device(), row_bytes);
  Vector<std::int64_t> groups;
  if (eligibility.query_groups != nullptr) {
    groups = uninitialised<Vector<std::int64_t>>(space, "Kith::Resident::groups", count);
    copy_rows(space, Direction::gather, rows, const_cast<std::int64_t*>(eligibility.query_groups),
              groups.data(), 1);
    eligibility.query_groups = groups.data();
  }
  shard.search(space, points.points(queries.type, count), 0, found, {}, eligibility);
  copy_rows(space, Direction::scatter, rows, lists.data(), found.data(),
            narrow<std::int64_t>(lists.extent(1)));
  space.fence();
}

} // namespace

ResidentReferences::ResidentReferences(Communicator const& comm, ExecutionSpace const& space,
                                       Points const& points, Options const& options,
                                       std::size_t spare_bytes)
    : comm_(comm), spare_bytes_(spare_bytes) {
  comm.together([&] { shard_ = std::make_unique<Shard const>(space, points, options); });
  auto const mine = static_cast<double>(points.rows);
  fraction_ = mine / std::max(comm.reduced(mine, Reduction::sum), 1.0);
}

void ResidentReferences::restrict_to(ExecutionSpace const& space, Restriction const& restriction,
                                     std::int64_t first_group) {
  comm_.together([&] {
    eligible_.emplace(space, restriction, shard_->references().rows,
                      shard_->options().index_offset.value_or(0), first_group);
  });
}

WithinLists ResidentReferences::search_within(ExecutionSpace const& space,
                                              BatchQueries const& queries,
                                              Thresholds const& thresholds, bool skip_self,
                                              std::int64_t most) {
  WithinLists lists;
  comm_.together([&] {
    timed(busy_seconds_, [&] {
      lists = shard_->search_within(space, queries.points, queries.first, thresholds, skip_self,
                                    most, eligible_->for_queries(queries.groups));
    });
  });
  return lists;
}

void ResidentReferences::search(ExecutionSpace const& space, Partition const& pieces,
                                BatchQueries const& queries, NeighbourLists const& lists) {
  Points const& points = queries.points;
  Eligibility const eligibility = eligible_->for_queries(queries.groups);
  auto const work = [&](auto const& step) { comm_.together([&] { timed(busy_seconds_, step); }); };
  // A rank whose lists are final then only answers the others.
  bool done = false;
  work([&] { done = search_subsets(space, *shard_, eligibility, points, lists, spare_bytes_); });
  auto const search_rows = [&](Range rows, double const* thresholds) {
    if (rows.count > 0 && !done) {
      shard_->search(space, points.slice(rows.first, rows.count), queries.first + rows.first,
                     rows_of(lists, rows),
                     Thresholds(thresholds, thresholds ? narrow<std::size_t>(rows.count) : 0),
                     eligibility.from_query(rows.first));
    }
  };
  if (comm_.size() == 1 || points.rows < least_batch_to_guess) {
    work([&] { search_rows({0, points.rows}, nullptr); });
    return;
  }

  Range const mine = pieces.place(comm_.rank());
  work([&] { search_rows(mine, nullptr); });

  // If references are in no special order, nine batches in ten have no guess that is too low.
  auto const length = narrow<std::int64_t>(lists.extent(1));
  double const risk = 0.1 / static_cast<double>(points.rows);
  std::int64_t const rank =
      fraction_ > 0 && fraction_ < 1 ? likely_rank(length, fraction_, risk) : length;
  Thresholds const guesses = guess_thresholds(comm_, space, lists, mine, rank - 1);
  work([&] {
    search_rows({0, mine.first}, guesses.data());
    search_rows({mine.end(), points.rows - mine.end()}, guesses.data() + mine.end());
  });

  std::vector<std::int64_t> const unproved = unproved_queries(comm_, space, lists, guesses);
  work([&] {
    Range const all{0, done ? 0 : narrow<std::int64_t>(unproved.size())};
    std::int64_t const most = points.rows / runs_again;
    for (std::int64_t step = 0; step < runs_in(all.count, most); ++step) {
      Range const run = all.run(step, most);
      search_again(space, *shard_, points, lists, eligibility, unproved.data() + run.first,
                   run.count);
    }
  });
}

template <class Distance>
void ResidentReferences::search_alone(ExecutionSpace const& space, Request const& request,
                                      BatchQueries const& queries,
                                      Neighbours<Distance> const& result) {
  std::vector<Selection> left;
  comm_.together([&] {
    left = shard_->search_into(space, queries.points, request.self ? queries.first : -1,
                               request.list_length(), tree::final_rows(request, result),
                               eligible_->for_queries(queries.groups));
  });
  for (Selection const& run : left) {
    Range const rows{run.first, run.count};
    BatchQueries const rest = queries.slice(rows);
    NeighbourLists lists;
    comm_.together([&] {
      lists = uninitialised<NeighbourLists>(space, "Kith::Resident::lists", rows.count,
                                            request.list_length());
    });
    search(space, Partition(rows, 1), rest, lists);
    comm_.together(
        [&] { finish(space, request, rest.points, rest.first, lists, rows_of(result, rows)); });
  }
}

template void ResidentReferences::search_alone(ExecutionSpace const&, Request const&,
                                               BatchQueries const&, Neighbours<float> const&);
template void ResidentReferences::search_alone(ExecutionSpace const&, Request const&,
                                               BatchQueries const&, Neighbours<double> const&);

} // namespace kith
