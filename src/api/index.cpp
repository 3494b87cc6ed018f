#include <kith/index.hpp>

#include "analysis/column_totals.hpp"
#include "engine/memory.hpp"
#include "engine/shard.hpp"
#include "metrics/wide_rows.hpp"
#include "query/finish.hpp"
#include "tree/output.hpp"

#include <algorithm>
#include <mutex>

namespace kith {
namespace {

/// Where a run of the shard's own references begins.
std::int64_t row_of(Points const& run, Shard const& shard) {
  Points const& all = shard.references();
  return (static_cast<char const*>(run.data) - static_cast<char const*>(all.data)) /
         (all.columns * static_cast<std::int64_t>(size_of(all.type)));
}

/// What any search of a shard starts with, checked. A self-search is of all references, unless
/// `points` is a run of them, which lets a caller that lent them search in slices.
struct Job {
  Job(ExecutionSpace const& space, Shard const& shard, Points const& points,
      std::optional<Self> self, std::int64_t k, Restriction const& restriction)
      : queries(self && points.data == nullptr ? shard.references() : points),
        first_query(self ? shard.options().index_offset.value_or(0) + row_of(queries, shard) : 0),
        request{shard.options().metric, k, self},
        rows(space, checked(restriction, shard), shard.references().rows,
             shard.options().index_offset.value_or(0)) {
    if (restriction.groups != Groups::all) {
      auto const first = self ? restriction.reference_groups.begin() + row_of(queries, shard)
                              : restriction.query_groups.begin();
      query_groups =
          upload(space, "Kith::Index::query_groups", std::vector(first, first + queries.rows));
    }
  }

  Eligibility eligibility() const { return rows.for_queries(query_groups.data()); }

  WithinLists search_within(ExecutionSpace const& space, Shard const& shard, Radii const& radii,
                            std::int64_t most) const {
    check_radii(shard.options(), radii, queries.rows);
    return shard.search_within(space, queries, first_query,
                               thresholds_for(space, request.metric, radii, 0, queries.rows),
                               request.self.has_value(), most, eligibility());
  }

  Points queries;
  std::int64_t first_query;
  Request request;
  EligibleRows rows;
  Vector<std::int64_t> query_groups;

private:
  Restriction const& checked(Restriction const& restriction, Shard const& shard) const {
    check_dimensions(shard.references().columns, queries.columns);
    check_groups(restriction, shard.references().rows, queries.rows, request.self);
    check_allowed(restriction, shard.options().index_offset.value_or(0), shard.references().rows);
    return restriction;
  }
};

} // namespace

struct IndexBase::State {
  State(ExecutionSpace const& space, Points const& references, Options const& options)
      : shard(space, references, options) {}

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
Neighbours<Distance> IndexBase::search_as(ExecutionSpace const& space, Queries const& queries,
                                          std::int64_t k, Restriction const& restriction) const {
  Shard const& shard = state_->shard;
  Job const job(space, shard, queries.points, queries.self, k, restriction);
  job.request.check(size());
  std::int64_t const count = job.queries.rows;
  Neighbours<Distance> result = allocate_result<Distance>(space, count, k);

  std::lock_guard const lock(state_->turn);
  Workspace& workspace = state_->workspace;
  std::int64_t const length = job.request.list_length();
  std::int64_t const each = length * std::int64_t{sizeof(Neighbour)};
  for (Selection const& run :
       shard.search_into(space, job.queries, job.request.self ? job.first_query : -1, length,
                         tree::final_rows(job.request, result), job.eligibility())) {
    std::int64_t const step = std::max<std::int64_t>(
        batch_size(shard.options(), Share::lists, workspace, run.count, each), 1);
    std::int64_t const end = run.first + run.count;
    for (std::int64_t first = run.first; first < end; first += step) {
      Points const batch = job.queries.slice(first, std::min(step, end - first));
      workspace.reset(space, step * each);
      NeighbourLists const lists = workspace.take<Neighbour>(batch.rows, length);
      shard.search(space, batch, job.first_query + first, lists, {},
                   job.eligibility().from_query(first));
      std::pair const rows(first, first + batch.rows);
      finish<Distance>(space, job.request, batch, job.first_query + first, lists,
                       {Kokkos::subview(result.indices, rows, Kokkos::ALL),
                        Kokkos::subview(result.distances, rows, Kokkos::ALL)});
    }
  }
  return result;
}

template <class Distance>
NeighboursWithin<Distance> IndexBase::radius_as(ExecutionSpace const& space, Queries const& queries,
                                                Radii const& radii,
                                                Restriction const& restriction) const {
  Job const job(space, state_->shard, queries.points, queries.self, 0, restriction);
  WithinLists const lists =
      job.search_within(space, state_->shard, radii, most_neighbours_in_memory());
  if (!lists.complete()) {
    refuse_size(lists);
  }
  return finish<Distance>(space, job.request, job.queries, job.first_query, lists);
}

Counts IndexBase::count_for(ExecutionSpace const& space, Queries const& queries, Radii const& radii,
                            Restriction const& restriction) const {
  Job const job(space, state_->shard, queries.points, queries.self, 0, restriction);
  return count_neighbours(space, job.request, job.search_within(space, state_->shard, radii, 0));
}

template Neighbours<float> IndexBase::search_as(ExecutionSpace const&, Queries const&, std::int64_t,
                                                Restriction const&) const;
template Neighbours<double> IndexBase::search_as(ExecutionSpace const&, Queries const&,
                                                 std::int64_t, Restriction const&) const;
template NeighboursWithin<float> IndexBase::radius_as(ExecutionSpace const&, Queries const&,
                                                      Radii const&, Restriction const&) const;
template NeighboursWithin<double> IndexBase::radius_as(ExecutionSpace const&, Queries const&,
                                                       Radii const&, Restriction const&) const;

} // namespace kith
