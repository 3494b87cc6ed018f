#include <kith/distributed_index.hpp>

#include "core/narrow.hpp"
#include "distributed/owned_queries.hpp"
#include "distributed/summary.hpp"
#include "plan/memory.hpp"
#include "select/finish.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace kith {
namespace {

/// The points of all ranks.
struct Shares {
  Points mine; ///< If empty, with the type and dimension of the others'.
  Partition rows;
};

Shares agree_on(Communicator const& comm, Points mine, char const* what) {
  Partition const rows(comm.gathered(mine.rows));
  int model = 0;
  while (rows[model].count == 0 && rows.whole().count > 0) {
    ++model;
  }
  Points const theirs = comm.gathered(mine)[narrow<std::size_t>(model)];
  if (mine.rows == 0) {
    mine = Points(nullptr, theirs.type, 0, theirs.columns);
  }
  comm.together([&] {
    if (mine.type != theirs.type || mine.columns != theirs.columns) {
      throw Error(fmt::format("the {} have {} columns of {} here, but {} of {} on rank {}.", what,
                              mine.columns, name_of(mine.type), theirs.columns,
                              name_of(theirs.type), model));
    }
  });
  return {mine, rows};
}

/// The indices of each rank's references. A merge needs every reference to have its own.
std::vector<Range> agree_on_indices(Communicator const& comm, Range mine) {
  std::vector<Range> all = comm.gathered(mine);
  comm.together([&] {
    if (mine.first < 0 || mine.count > std::numeric_limits<std::int64_t>::max() - mine.first) {
      throw Error(fmt::format("the index offset {} is out of range.", mine.first));
    }
  });
  comm.together([&] {
    for (int rank = 0; rank < comm.rank(); ++rank) {
      if (Range const both = mine.within(all[narrow<std::size_t>(rank)]); both.count > 0) {
        throw Error(fmt::format("the index {} is also used on rank {}. Give index offsets that "
                                "keep the ranks' references apart.",
                                both.first, rank));
      }
    }
  });
  return all;
}

void check_allowed(Restriction const& restriction, std::vector<Range> indices) {
  if (!restriction.allowed) {
    return;
  }
  indices.erase(
      std::remove_if(indices.begin(), indices.end(), [](Range rows) { return rows.count == 0; }),
      indices.end());
  std::sort(indices.begin(), indices.end(), [](Range a, Range b) { return a.first < b.first; });
  for (std::int64_t const index : *restriction.allowed) {
    auto const holder = std::partition_point(indices.begin(), indices.end(),
                                             [&](Range rows) { return rows.end() <= index; });
    if (holder == indices.end() || index < holder->first) {
      throw Error(fmt::format("the allow-list has the index {}, which no rank holds.", index));
    }
  }
}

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

/// The same on all ranks. By default it leaves room for a node's ranks to share one device.
std::int64_t agree_on_memory(Communicator const& comm, Options const& options) {
  auto const neighbours = narrow<std::size_t>(comm.node().size());
  std::size_t bytes = options.working_memory;
  comm.together([&] {
    if (bytes == 0) {
      bytes = std::min(working_memory(options), free_device_memory() / (2 * neighbours));
    }
  });
  bytes = std::min<std::size_t>(bytes, std::numeric_limits<std::int64_t>::max());
  return comm.reduced(narrow<std::int64_t>(bytes), Reduction::minimum);
}

} // namespace

struct DistributedIndexBase::State {
  Communicator comm;
  std::int64_t size = 0;
  std::int64_t memory = 0; ///< The shard leaves a quarter of it to the batches.
  std::int64_t most_batch = 0;
  bool staged = false;
  std::vector<Range> indices; ///< Of each rank's references.
  std::optional<ResidentReferences> references;

  State(MPI_Comm users, ExecutionSpace const& space, Points const& points, Options options,
        ExchangeOptions const& exchange)
      : comm(users) {
    comm.require_same({{"the metric", std::string(name_of(options.metric))},
                       {"p", fmt::format("{}", options.p)},
                       {"packed_bits", fmt::format("{}", options.packed_bits)},
                       {"the box", fmt::format("{}", fmt::join(options.box, ","))},
                       {"the batch size", std::to_string(exchange.batch)}});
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
    references.emplace(comm, space, mine, options, limited ? 0 : options.working_memory / 4);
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
    OwnedQueries source;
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
    references->restrict_to(space, restriction, 0);

    BatchShape const shape{queries.mine.type,
                           queries.mine.columns,
                           k > 0 ? request.list_length() : 0,
                           comm.size(),
                           staged,
                           comm.size() > 1 && k > 0};
    std::int64_t const batch = batch_size(shape);
    auto const* const groups = self ? &restriction.reference_groups : &restriction.query_groups;
    return {request,
            queries,
            self ? *shard().options().index_offset : queries.rows[comm.rank()].first,
            shape,
            batch,
            OwnedQueries(comm, space, queries.mine,
                         restriction.groups != Groups::all ? groups : nullptr, queries.rows, shape,
                         batch)};
  }

  template <class Distance>
  Neighbours<Distance> search(ExecutionSpace const& space, Queries const& queries, std::int64_t k,
                              Restriction const& restriction) {
    Job job = start(space, "search", queries, k, restriction,
                    [&](Request const& request, std::int64_t /*queries*/) { request.check(size); });
    Points const& mine = job.queries.mine;
    Neighbours<Distance> result;
    comm.together([&] {
      result = {uninitialised<Matrix<std::int64_t>>(space, "Kith::Result::indices", mine.rows, k),
                uninitialised<Matrix<Distance>>(space, "Kith::Result::distances", mine.rows, k)};
    });
    auto const finish_rows = [&](Range rows, NeighbourLists const& lists) {
      finish<Distance>(space, job.request, mine.slice(rows.first, rows.count),
                       job.first_query + rows.first, lists,
                       {rows_of(result.indices, rows), rows_of(result.distances, rows)});
    };
    search_nearest(
        {comm, space, *references, job.source, job.shape, job.queries.rows.whole(), job.batch},
        [&](Batch const& batch, Buffer const& merged) {
          job.source.deliver(batch, merged, finish_rows);
        });
    return result;
  }

  /// Calls `finish` with the lists of this rank's queries: if `counts`, or too large, without
  /// items.
  void search_within(ExecutionSpace const& space, Queries const& queries, Radii const& radii,
                     Restriction const& restriction, bool counts,
                     std::function<void(Job const&, WithinLists const&)> const& finish) {
    Job job = start(space, counts ? "count" : "radius", queries, 0, restriction,
                    [&](Request const& request, std::int64_t count) {
                      check_radii(request.metric, radii, count);
                    });
    Partition const& owners = job.queries.rows;
    // Lists are held again while they travel, and while they are joined.
    std::int64_t room = counts ? 0 : most_neighbours_in_memory() / (2 * comm.node().size());
    std::vector<WithinLists> runs;
    WithinSearch search{
        job.request.metric,
        std::nullopt,
        [&](Range rows) { return job.source.shared(radii.values, rows); },
        [&] { return comm.reduced(room, Reduction::minimum); },
        false,
        [&](Range rows) { return owners.within(rows); },
        [&](Range /*rows*/, BatchQueries const& /*mine*/, WithinLists const& lists) {
          room = lists.complete() ? room - lists.total : 0;
          runs.push_back(lists);
        }};
    // In a self-search, a batch has only queries whose indices follow one another.
    auto const shift = [&](int rank) {
      return queries.self
                 ? std::optional(indices[narrow<std::size_t>(rank)].first - owners[rank].first)
                 : std::nullopt;
    };
    for (int rank = 0; rank < comm.size();) {
      Range rows{owners[rank].first, 0};
      for (search.self_shift = shift(rank); rank < comm.size() && shift(rank) == search.self_shift;
           ++rank) {
        rows.count += owners[rank].count;
      }
      kith::search_within({comm, space, *references, job.source, job.shape, rows, job.batch},
                          search);
    }
    comm.together([&] {
      WithinLists const lists = runs.size() == 1 ? runs.front() : joined(space, runs);
      runs.clear();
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
