#include <kith/index.hpp>

#include "core/column_totals.hpp"
#include "core/shard.hpp"
#include "core/workspace.hpp"
#include "plan/memory.hpp"
#include "select/finish.hpp"

#include <algorithm>
#include <mutex>

namespace kith {

struct IndexBase::State {
  State(ExecutionSpace const& space, Points const& references, Options const& options)
      : shard(space, references, options) {}

  template <class Distance>
  Neighbours<Distance> search(ExecutionSpace const& space, Points const& queries,
                              std::int64_t first_query, Request const& request) {
    check_dimensions(shard.references().columns, queries.columns);
    request.check(shard.references().rows);
    Neighbours<Distance> const result{
        uninitialised<Matrix<std::int64_t>>(space, "Kith::Index::indices", queries.rows, request.k),
        uninitialised<Matrix<Distance>>(space, "Kith::Index::distances", queries.rows, request.k)};

    std::lock_guard const lock(turn);
    std::int64_t const length = request.list_length();
    std::int64_t const each = length * std::int64_t{sizeof(Neighbour)};
    std::int64_t const size = std::max<std::int64_t>(
        batch_size(shard.options(), Share::lists, workspace, queries.rows, each), 1);
    for (std::int64_t first = 0; first < queries.rows; first += size) {
      Points const batch = queries.slice(first, std::min(size, queries.rows - first));
      workspace.reset(space, size * each);
      NeighbourLists const lists = workspace.take<Neighbour>(batch.rows, length);
      shard.search(space, batch, first_query + first, lists);
      std::pair const rows(first, first + batch.rows);
      finish<Distance>(space, request, batch, first_query + first, lists,
                       {Kokkos::subview(result.indices, rows, Kokkos::ALL),
                        Kokkos::subview(result.distances, rows, Kokkos::ALL)});
    }
    return result;
  }

  Shard shard;
  std::mutex turn; ///< Guards the workspace.
  Workspace workspace{"Kith::Index::lists"};
};

IndexBase::IndexBase(ExecutionSpace const& space, Points const& references, Options const& options)
    : state_(std::make_shared<State>(space, references, options)) {}

std::int64_t IndexBase::size() const {
  return state_->shard.references().rows;
}

std::int64_t IndexBase::dimension() const {
  return state_->shard.references().columns;
}

Filter IndexBase::filter() const {
  return state_->shard.options().filter;
}

Statistics IndexBase::statistics() const {
  return state_->shard.statistics();
}

Summary IndexBase::summary(ExecutionSpace const& space) const {
  ColumnTotals totals(dimension());
  totals.add(space, state_->shard.references());
  return totals.summary();
}

template <class Distance>
Neighbours<Distance> IndexBase::search_as(ExecutionSpace const& space, Points const& queries,
                                          std::int64_t k) const {
  return state_->search<Distance>(space, queries, 0, {state_->shard.options().metric, k});
}

template <class Distance>
Neighbours<Distance> IndexBase::search_as(ExecutionSpace const& space, std::int64_t k,
                                          Self self) const {
  Options const& options = state_->shard.options();
  return state_->search<Distance>(space, state_->shard.references(),
                                  options.index_offset.value_or(0), {options.metric, k, self});
}

template Neighbours<float> IndexBase::search_as(ExecutionSpace const&, Points const&,
                                                std::int64_t) const;
template Neighbours<double> IndexBase::search_as(ExecutionSpace const&, Points const&,
                                                 std::int64_t) const;
template Neighbours<float> IndexBase::search_as(ExecutionSpace const&, std::int64_t, Self) const;
template Neighbours<double> IndexBase::search_as(ExecutionSpace const&, std::int64_t, Self) const;

} // namespace kith
