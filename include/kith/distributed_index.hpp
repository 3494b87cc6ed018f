#pragma once

#include <kith/error.hpp>
#include <kith/options.hpp>
#include <kith/points.hpp>
#include <kith/result.hpp>

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

namespace kith {

/// How ranks exchange data. The answer does not depend on it. All ranks give the same.
struct ExchangeOptions {
  /// Whether MPI is handed device memory, or copies on the host. By default, what the MPI library
  /// says it can take.
  std::optional<bool> gpu_aware_mpi = std::nullopt;
  /// The most queries, over all ranks, in one batch; 0 takes it from the memory and the work.
  std::int64_t batch = 0;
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
  /// Statistics of the references of all ranks.
  Summary summary(ExecutionSpace const& space = {}) const;

protected:
  template <class Distance>
  Neighbours<Distance> search_as(ExecutionSpace const& space, Points const& my_queries,
                                 std::int64_t k) const;
  template <class Distance>
  Neighbours<Distance> search_as(ExecutionSpace const& space, std::int64_t k, Self self) const;

private:
  struct State;
  std::shared_ptr<State> state_;
};

/// References divided among the ranks of a communicator, in any shares, empty ones included.
///
/// Calls are collective, and made from one thread at a time. An error on one rank is thrown on all,
/// and the index stays usable. The row of a BadValue is a reference's index, or a query's number
/// when those of all ranks are counted in rank order. Messages go over a duplicate of `comm`.
template <class Distance = float>
class DistributedIndex : public DistributedIndexBase {
public:
  DistributedIndex(MPI_Comm comm, ExecutionSpace const& space, Points const& my_references,
                   Options const& options = {}, ExchangeOptions const& exchange = {})
      : DistributedIndexBase(comm, space, my_references, options, exchange) {}

  /// The k nearest references, on any rank, of each of this rank's queries. It may have none.
  Neighbours<Distance> search(ExecutionSpace const& space, Points const& my_queries,
                              std::int64_t k) const {
    return search_as<Distance>(space, my_queries, k);
  }

  /// The same for a view. Queries of type double give double distances.
  template <class Data, class... Properties>
  auto search(ExecutionSpace const& space, Kokkos::View<Data, Properties...> const& my_queries,
              std::int64_t k) const {
    using Wider = std::common_type_t<Distance, DistanceOf<Kokkos::View<Data, Properties...>>>;
    return search_as<Wider>(space, my_queries, k);
  }

  /// The k nearest references, on any rank, of each of this rank's references.
  Neighbours<Distance> search(ExecutionSpace const& space, std::int64_t k,
                              Self self = Self::exclude) const {
    return search_as<Distance>(space, k, self);
  }
};

template <class Data, class... Properties>
DistributedIndex(MPI_Comm, ExecutionSpace const&, Kokkos::View<Data, Properties...> const&,
                 Options const& = {}, ExchangeOptions const& = {})
    -> DistributedIndex<DistanceOf<Kokkos::View<Data, Properties...>>>;

} // namespace kith
