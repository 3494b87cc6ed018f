#pragma once

#include <kith/index.hpp>

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>

namespace kith {

/// How ranks exchange data. The answer does not depend on it. All ranks give the same.
struct ExchangeOptions {
  /// Whether MPI is handed device memory, or copies on the host. By default device memory, if MPI
  /// says it can take it, ranks on a node see each other's GPUs, and Kokkos does not pool it.
  std::optional<bool> gpu_aware_mpi = std::nullopt;
  /// The most queries, over all ranks, in one batch; 0 takes it from the memory and the work.
  std::int64_t batch = 0;
  /// Whether ranks take regions of space, where the references allow a tree. By default, from the
  /// first search that gains by it.
  std::optional<bool> regions = std::nullopt;
};

/// What a rank has sent since the references were divided into regions. All are 0 until they are.
struct ExchangeStatistics {
  /// For each of its queries one, and one for each further region that a query's ball reached.
  std::int64_t visits = 0;
  std::int64_t partition_bytes = 0; ///< References and queries, on their way to their regions.
  std::int64_t visit_bytes = 0;     ///< Between regions, in searches for k neighbours.
  std::int64_t result_bytes = 0;    ///< Lists, on their way to the ranks that asked.
};

/// The part of DistributedIndex that does not depend on the type of the distances.
class DistributedIndexBase {
public:
  DistributedIndexBase(MPI_Comm comm, ExecutionSpace const& space, Points const& my_references,
                       Options const& options = {}, ExchangeOptions const& exchange = {});

  /// The number of references on all ranks. Not collective.
  std::int64_t size() const;
  /// Not collective.
  std::int64_t dimension() const;
  /// The index of this rank's first reference. Not collective.
  std::int64_t index_offset() const;
  /// Not collective.
  ExchangeStatistics exchange_statistics() const;
  /// Statistics of the references of all ranks.
  Summary summary(ExecutionSpace const& space = {}) const;

  /// How many references radius() would give each of this rank's queries.
  Counts count(ExecutionSpace const& space, Points const& my_queries, Radii const& radii,
               Restriction const& restriction = {}) const {
    return count_for(space, {my_queries}, radii, restriction);
  }
  Counts count(ExecutionSpace const& space, Radii const& radii, Self self = Self::exclude,
               Restriction const& restriction = {}) const {
    return count_for(space, {{}, self}, radii, restriction);
  }

protected:
  /// Points, or with `self` the references.
  struct Queries {
    Points points;
    std::optional<Self> self = std::nullopt;
  };

  template <class Distance>
  Neighbours<Distance> search_as(ExecutionSpace const& space, Queries const& queries,
                                 std::int64_t k, Restriction const& restriction) const;
  template <class Distance>
  NeighboursWithin<Distance> radius_as(ExecutionSpace const& space, Queries const& queries,
                                       Radii const& radii, Restriction const& restriction) const;
  Counts count_for(ExecutionSpace const& space, Queries const& queries, Radii const& radii,
                   Restriction const& restriction) const;

private:
  struct State;
  std::shared_ptr<State> state_;
};

/// References divided among the ranks of a communicator, in any shares, empty ones included.
///
/// Calls are collective, and made from one thread at a time. An error on one rank is thrown on all,
/// and the index stays usable. The row of a BadValue is a reference's index, or a query's number
/// when those of all ranks are counted in rank order. Messages go over a duplicate of `comm`.
///
/// Radii and group ids are those of this rank's own queries and references. An allow-list must name
/// this rank's allowed references, and may name those of other ranks too.
template <class Distance = float>
class DistributedIndex : public DistributedIndexBase {
public:
  DistributedIndex(MPI_Comm comm, ExecutionSpace const& space, Points const& my_references,
                   Options const& options = {}, ExchangeOptions const& exchange = {})
      : DistributedIndexBase(comm, space, my_references, options, exchange) {}

  /// The k nearest references, on any rank, of each of this rank's queries. It may have none.
  template <class View = Points, class Result = DistanceFor<Distance, View>>
  Neighbours<Result> search(ExecutionSpace const& space, View const& my_queries, std::int64_t k,
                            Restriction const& restriction = {}) const {
    return search_as<Result>(space, {my_queries}, k, restriction);
  }
  /// The same for each of this rank's references.
  Neighbours<Distance> search(ExecutionSpace const& space, std::int64_t k,
                              Self self = Self::exclude,
                              Restriction const& restriction = {}) const {
    return search_as<Distance>(space, {{}, self}, k, restriction);
  }

  /// The references, on any rank, within the radius of each of this rank's queries.
  template <class View = Points, class Result = DistanceFor<Distance, View>>
  NeighboursWithin<Result> radius(ExecutionSpace const& space, View const& my_queries,
                                  Radii const& radii, Restriction const& restriction = {}) const {
    return radius_as<Result>(space, {my_queries}, radii, restriction);
  }
  NeighboursWithin<Distance> radius(ExecutionSpace const& space, Radii const& radii,
                                    Self self = Self::exclude,
                                    Restriction const& restriction = {}) const {
    return radius_as<Distance>(space, {{}, self}, radii, restriction);
  }
};

template <class Data, class... Properties>
DistributedIndex(MPI_Comm, ExecutionSpace const&, Kokkos::View<Data, Properties...> const&,
                 Options const& = {}, ExchangeOptions const& = {})
    -> DistributedIndex<DistanceOf<Kokkos::View<Data, Properties...>>>;

} // namespace kith
