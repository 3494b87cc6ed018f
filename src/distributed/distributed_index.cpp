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

/// A merge needs every reference to have an index of its own.
void check_indices(Communicator const& comm, Range mine) {
  std::vector<Range> const all = comm.gathered(mine);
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
    check_indices(comm, {*options.index_offset, mine.rows});

    staged = stages_messages(comm, exchange.gpu_aware_mpi);
    most_batch = comm.reduced(largest_batch(mine.rows, pairs_between_checks(mine.columns)),
                              Reduction::minimum);
    most_batch = exchange.batch > 0 ? std::min(exchange.batch, most_batch) : most_batch;
    memory = agree_on_memory(comm, options);
    options.working_memory = narrow<std::size_t>(memory);
    references.emplace(comm, space, mine, options);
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

  template <class Distance>
  Neighbours<Distance> search(ExecutionSpace const& space, Points const& points, std::int64_t k,
                              std::optional<Self> self) {
    Request const request{shard().options().metric, k, self};
    char const* const kind = !self ? "given" : self == Self::first ? "self, first" : "self";
    comm.require_same({{"k", std::to_string(k)}, {"the query set", kind}});
    Shares const queries = agree_on(comm, points, "queries");
    Range const all = queries.rows.whole();

    Neighbours<Distance> result;
    comm.together([&] {
      request.check(size);
      if (all.count > 0) {
        check_dimensions(shard().references().columns, queries.mine.columns);
      }
      result = {uninitialised<Matrix<std::int64_t>>(space, "Kith::Result::indices", points.rows, k),
                uninitialised<Matrix<Distance>>(space, "Kith::Result::distances", points.rows, k)};
    });

    std::int64_t const first =
        self ? *shard().options().index_offset : queries.rows[comm.rank()].first;
    auto const finish_rows = [&](Range rows, NeighbourLists const& lists) {
      finish<Distance>(space, request, points.slice(rows.first, rows.count), first + rows.first,
                       lists, {rows_of(result.indices, rows), rows_of(result.distances, rows)});
    };
    BatchShape const shape{
        queries.mine.type, queries.mine.columns, request.list_length(), comm.size(), staged,
        comm.size() > 1};
    std::int64_t const batch = batch_size(shape);
    OwnedQueries client(comm, space, queries.mine, queries.rows, shape, batch, finish_rows);
    search_in_batches(comm, space, *references, client, shape, all, batch);
    return result;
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
                                                     Points const& my_queries,
                                                     std::int64_t k) const {
  return state_->search<Distance>(space, my_queries, k, std::nullopt);
}

template <class Distance>
Neighbours<Distance> DistributedIndexBase::search_as(ExecutionSpace const& space, std::int64_t k,
                                                     Self self) const {
  return state_->search<Distance>(space, state_->shard().references(), k, self);
}

template Neighbours<float> DistributedIndexBase::search_as(ExecutionSpace const&, Points const&,
                                                           std::int64_t) const;
template Neighbours<double> DistributedIndexBase::search_as(ExecutionSpace const&, Points const&,
                                                            std::int64_t) const;
template Neighbours<float> DistributedIndexBase::search_as(ExecutionSpace const&, std::int64_t,
                                                           Self) const;
template Neighbours<double> DistributedIndexBase::search_as(ExecutionSpace const&, std::int64_t,
                                                            Self) const;

} // namespace kith
