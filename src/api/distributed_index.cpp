#include <kith/distributed_index.hpp>

#include "analysis/summary.hpp"
#include "base/narrow.hpp"
#include "distributed/owned_queries.hpp"
#include "distributed/regions/division.hpp"
#include "distributed/shares.hpp"
#include "engine/memory.hpp"
#include "query/finish.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kith {
namespace {

/// The lists of consecutive runs of queries, as one. It has items only if all runs are complete.
WithinLists joined(ExecutionSpace const& space, std::vector<WithinLists> const& runs) {
  std::vector<std::int64_t> offsets{0};
  for (WithinLists const& run : runs) {
    std::int64_t const first = offsets.back();
    for (std::int64_t const offset :
         fetch(space, run.offsets.data() + 1, narrow<std::int64_t>(run.offsets.size()) - 1)) {
      offsets.push_back(first + offset);
    }
  }
  WithinLists all{upload(space, "Kith::Within::offsets", offsets), offsets.back(), {}};
  if (std::all_of(runs.begin(), runs.end(), [](auto const& run) { return run.complete(); })) {
    all.items = uninitialised<Vector<Neighbour>>(space, "Kith::Within::items", all.total);
    Neighbour* next = all.items.data();
    for (WithinLists const& run : runs) {
      if (run.total > 0) {
        Kokkos::deep_copy(space, Vector<Neighbour>(next, run.items.size()), run.items);
        next += run.total;
      }
    }
    space.fence();
  }
  return all;
}

} // namespace

struct DistributedIndexBase::State {
  Communicator comm;
  std::int64_t node_ranks = comm.node().size();
  std::int64_t size = 0;
  std::int64_t memory = 0; ///< The shard leaves a quarter of it to the batches.
  std::int64_t most_batch = 0;
  bool staged = false;
  std::vector<Range> indices; ///< Of each rank's references.
  std::optional<ResidentReferences> references;
  std::optional<regions::Division> division;

  State(MPI_Comm users, ExecutionSpace const& space, Points const& points, Options options,
        ExchangeOptions const& exchange)
      : comm(users) {
    comm.require_same({{"the metric", std::string(name_of(options.metric))},
                       {"p", fmt::format("{}", options.p)},
                       {"packed_bits", fmt::format("{}", options.packed_bits)},
                       {"the box", fmt::format("{}", fmt::join(options.box, ","))},
                       {"the batch size", std::to_string(exchange.batch)},
                       {"regions", !exchange.regions   ? "automatic"
                                   : *exchange.regions ? "on"
                                                       : "off"}});
    auto const [mine, rows] = agree_on(comm, points, "references");
    size = rows.whole().count;
    options.index_offset = options.index_offset.value_or(rows[comm.rank()].first);
    indices = agree_on_indices(comm, {*options.index_offset, mine.rows});

    staged = stages_messages(comm, exchange.gpu_aware_mpi);
    most_batch = comm.reduced(
        largest_batch(options, mine.rows, mine.columns, pairs_between_checks(mine.columns)),
        Reduction::minimum);
    most_batch = exchange.batch > 0 ? std::min(exchange.batch, most_batch) : most_batch;
    memory = agree_on_memory(comm, options);
    bool const limited = options.working_memory > 0;
    options.working_memory = narrow<std::size_t>(memory);
    std::size_t const spare_bytes = limited ? 0 : options.working_memory / 4;

    // A tree is faster with large batches, so by default those in regions may take more.
    std::int64_t free = 0;
    comm.together([&] { free = limited ? 0 : narrow<std::int64_t>(free_device_memory()); });
    division.emplace(comm,
                     regions::Job{options,
                                  mine.type,
                                  comm.reduced(mine.rows, Reduction::maximum),
                                  {mine.type, mine.columns, 0, comm.size(), staged}},
                     exchange,
                     std::max(memory, comm.reduced(free / node_ranks, Reduction::minimum)) / 4,
                     spare_bytes);
    bool const divides = division->is_due();
    options.algorithm = divides ? Algorithm::automatic : options.algorithm; // No second tree.
    references.emplace(comm, space, mine, options, spare_bytes);
    shard().lend(free / node_ranks / 8);
    if (divides) {
      division->divide(space, shard().references());
    }
  }

  Shard const& shard() const { return references->shard(); }

  std::int64_t batch_size(BatchShape const& shape) const {
    auto const bytes = [&](std::int64_t queries) {
      return shape.bytes(queries) + OwnedQueries::bytes(shape, queries);
    };
    auto const scan = least_working_memory(shape.dimension, shape.list_length);
    std::int64_t const least = std::max(4 * bytes(1), narrow<std::int64_t>(scan));
    if (memory < least) {
      throw SharedError(fmt::format(
          "the working memory is {} bytes, but this search needs at least {}.", memory, least));
    }
    return greatest(1, most_batch,
                    [&](std::int64_t queries) { return bytes(queries) <= memory / 4; });
  }

  /// What any search starts with, checked.
  struct Job {
    Request request;
    Shares queries;
    std::int64_t first_query; ///< This rank's; in a self-search, its index.
    BatchShape shape;
    std::int64_t batch;
    std::vector<std::int64_t> const* groups; ///< Of its queries; null if they do not matter.
    std::int64_t piece; ///< The most queries that a rank brings to regions; 0 without them.
  };

  /// `kind` tells the calls apart. `k` is 0 for a radius search.
  Job start(ExecutionSpace const& space, char const* kind, Queries const& given, std::int64_t k,
            Restriction const& restriction,
            std::function<void(Request const&, std::int64_t)> const& check) {
    std::optional<Self> const self = given.self;
    Request const request{shard().options().metric, k, self};
    constexpr std::array rules{"all", "own", "others"};
    comm.require_same(
        {{"the call", kind},
         {"k", std::to_string(k)},
         {"the query set", !self                 ? "given"
                           : self == Self::first ? "self, first"
                                                 : "self"},
         {"the allow-list", restriction.allowed ? "given" : "absent"},
         {"the rule for groups", rules.at(static_cast<std::size_t>(restriction.groups))}});
    Shares const queries = agree_on(comm, self ? shard().references() : given.points, "queries");
    comm.together([&] {
      check(request, queries.mine.rows);
      if (queries.rows.whole().count > 0) {
        check_dimensions(shard().references().columns, queries.mine.columns);
      }
      check_groups(restriction, shard().references().rows, queries.mine.rows, self);
      check_allowed(restriction, indices);
    });

    BatchShape const shape{queries.mine.type,
                           queries.mine.columns,
                           k > 0 ? request.list_length() : 0,
                           comm.size(),
                           staged,
                           comm.size() > 1 && k > 0};
    std::int64_t const batch = batch_size(shape);
    auto const* const groups = self ? &restriction.reference_groups : &restriction.query_groups;
    std::int64_t const piece =
        division->prepare(space, shard().references(), shape, queries.rows.whole().count,
                          restriction.restricts() ? most_batch : INT64_MAX);
    piece > 0 ? division->regions()->restrict_to(space, restriction, 0)
              : references->restrict_to(space, restriction, 0);
    return {
        request, queries, self ? *shard().options().index_offset : queries.rows[comm.rank()].first,
        shape,   batch,   restriction.groups != Groups::all ? groups : nullptr,
        piece};
  }

  OwnedQueries source_of(ExecutionSpace const& space, Job const& job) const {
    return {comm, space, job.queries.mine, job.groups, job.queries.rows, job.shape, job.batch};
  }

  template <class Turn>
  void for_each_piece(ExecutionSpace const& space, Job const& job, Turn const& turn) const {
    regions::for_each_piece(comm, space, job.queries.mine, job.first_query, job.groups, job.piece,
                            turn);
  }

  template <class Distance>
  Neighbours<Distance> search(ExecutionSpace const& space, Queries const& queries, std::int64_t k,
                              Restriction const& restriction) {
    Job const job =
        start(space, "search", queries, k, restriction,
              [&](Request const& request, std::int64_t /*queries*/) { request.check(size); });
    Points const& mine = job.queries.mine;
    Neighbours<Distance> result;
    comm.together([&] { result = allocate_result<Distance>(space, mine.rows, k); });
    if (job.piece > 0) {
      for_each_piece(space, job, [&](Range rows, BatchQueries const& piece) {
        division->regions()->search(space, job.request, piece, job.piece,
                                    tree::final_rows(job.request, rows_of(result, rows)));
      });
      return result;
    }
    OwnedQueries source = source_of(space, job);
    auto const finish_rows = [&](Range rows, NeighbourLists const& lists) {
      finish<Distance>(space, job.request, mine.slice(rows.first, rows.count),
                       job.first_query + rows.first, lists, rows_of(result, rows));
    };
    search_nearest(
        {comm, space, *references, source, job.shape, job.queries.rows.whole(), job.batch},
        [&](Batch const& batch, Buffer const& merged) {
          source.deliver(batch, merged, finish_rows);
        });
    return result;
  }

  /// The lists of consecutive runs of this rank's queries.
  struct Runs {
    std::int64_t room;
    std::vector<WithinLists> lists{};

    void add(WithinLists const& run) {
      room = run.complete() ? room - run.total : 0;
      lists.push_back(run);
    }
  };

  void search_regions(ExecutionSpace const& space, Job const& job, Radii const& radii, Runs& runs) {
    for_each_piece(space, job, [&](Range rows, BatchQueries const& piece) {
      Thresholds thresholds;
      comm.together([&] {
        thresholds = thresholds_for(space, job.request.metric, radii, rows.first, rows.count);
      });
      runs.add(division->regions()->search_within(space, piece, job.piece, thresholds,
                                                  job.request.self.has_value(),
                                                  comm.reduced(runs.room, Reduction::minimum)));
    });
  }

  void search_slices(ExecutionSpace const& space, Job const& job, Radii const& radii, Runs& runs) {
    OwnedQueries source = source_of(space, job);
    Partition const& owners = job.queries.rows;
    WithinSearch search{job.request.metric,
                        std::nullopt,
                        [&](Range rows) { return source.shared(radii.values, rows); },
                        [&] { return comm.reduced(runs.room, Reduction::minimum); },
                        false,
                        [&](Range rows) { return owners.within(rows); },
                        [&](Range /*rows*/, BatchQueries const& /*mine*/,
                            WithinLists const& lists) { runs.add(lists); }};
    // In a self-search, a batch has only queries whose indices follow one another.
    auto const shift = [&](int rank) {
      return job.request.self
                 ? std::optional(indices[narrow<std::size_t>(rank)].first - owners[rank].first)
                 : std::nullopt;
    };
    for (int rank = 0; rank < comm.size();) {
      Range rows{owners[rank].first, 0};
      for (search.self_shift = shift(rank); rank < comm.size() && shift(rank) == search.self_shift;
           ++rank) {
        rows.count += owners[rank].count;
      }
      kith::search_within({comm, space, *references, source, job.shape, rows, job.batch}, search);
    }
  }

  /// Calls `finish` with the lists of this rank's queries: if `counts`, or too large, without
  /// items.
  void search_within(ExecutionSpace const& space, Queries const& queries, Radii const& radii,
                     Restriction const& restriction, bool counts,
                     std::function<void(Job const&, WithinLists const&)> const& finish) {
    Job const job = start(
        space, counts ? "count" : "radius", queries, 0, restriction,
        [&](Request const&, std::int64_t count) { check_radii(shard().options(), radii, count); });
    // Lists are held again while they travel, and while they are joined.
    Runs runs{counts ? 0 : most_neighbours_in_memory() / (2 * node_ranks)};
    job.piece > 0 ? search_regions(space, job, radii, runs)
                  : search_slices(space, job, radii, runs);
    comm.together([&] {
      WithinLists const lists =
          runs.lists.size() == 1 ? runs.lists.front() : joined(space, runs.lists);
      runs.lists.clear();
      finish(job, lists);
    });
  }
};

DistributedIndexBase::DistributedIndexBase(MPI_Comm comm, ExecutionSpace const& space,
                                           Points const& my_references, Options const& options,
                                           ExchangeOptions const& exchange)
    : state_(std::make_shared<State>(comm, space, my_references, options, exchange)) {}

std::int64_t DistributedIndexBase::size() const {
  return state_->size;
}

std::int64_t DistributedIndexBase::dimension() const {
  return state_->shard().references().columns;
}

std::int64_t DistributedIndexBase::index_offset() const {
  return *state_->shard().options().index_offset;
}

ExchangeStatistics DistributedIndexBase::exchange_statistics() const {
  regions::Regions const* const regions = state_->division->regions();
  return regions != nullptr ? regions->statistics() : ExchangeStatistics();
}

Summary DistributedIndexBase::summary(ExecutionSpace const& space) const {
  ColumnTotals totals(dimension());
  state_->comm.together([&] { totals.add(space, state_->shard().references(), index_offset()); });
  return summary_of_all(state_->comm, std::move(totals));
}

template <class Distance>
Neighbours<Distance> DistributedIndexBase::search_as(ExecutionSpace const& space,
                                                     Queries const& queries, std::int64_t k,
                                                     Restriction const& restriction) const {
  return state_->search<Distance>(space, queries, k, restriction);
}

template <class Distance>
NeighboursWithin<Distance>
DistributedIndexBase::radius_as(ExecutionSpace const& space, Queries const& queries,
                                Radii const& radii, Restriction const& restriction) const {
  NeighboursWithin<Distance> result;
  state_->search_within(space, queries, radii, restriction, false,
                        [&](State::Job const& job, WithinLists const& lists) {
                          if (!lists.complete()) {
                            refuse_size(lists);
                          }
                          result = finish<Distance>(space, job.request, job.queries.mine,
                                                    job.first_query, lists);
                        });
  return result;
}

Counts DistributedIndexBase::count_for(ExecutionSpace const& space, Queries const& queries,
                                       Radii const& radii, Restriction const& restriction) const {
  Counts counts;
  state_->search_within(space, queries, radii, restriction, true,
                        [&](State::Job const& job, WithinLists const& lists) {
                          counts = count_neighbours(space, job.request, lists);
                        });
  return counts;
}

template Neighbours<float> DistributedIndexBase::search_as(ExecutionSpace const&, Queries const&,
                                                           std::int64_t, Restriction const&) const;
template NeighboursWithin<float> DistributedIndexBase::radius_as(ExecutionSpace const&,
                                                                 Queries const&, Radii const&,
                                                                 Restriction const&) const;
template Neighbours<double> DistributedIndexBase::search_as(ExecutionSpace const&, Queries const&,
                                                            std::int64_t, Restriction const&) const;
template NeighboursWithin<double> DistributedIndexBase::radius_as(ExecutionSpace const&,
                                                                  Queries const&, Radii const&,
                                                                  Restriction const&) const;

} // namespace kith
