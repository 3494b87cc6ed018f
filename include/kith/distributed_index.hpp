#pragma once

#include <kith/communicator.hpp>
#include <kith/index.hpp>

#include <mpi.h>

namespace kith {

/// An Index whose references are divided among the ranks of a communicator: in slices of any size,
/// empty ones included, or in equal slices of a RowSource. Each rank brings its own queries, which
/// may be none, and gets their neighbours among the references of all.
///
/// Searches are collective, and made from one thread at a time. An error on one rank is thrown on
/// all, and the index stays usable. The row of a BadValue is a reference's index, or a query's
/// number when those of all ranks are counted in rank order. Messages go over a duplicate of
/// `comm`.
///
/// Radii and group ids are those of the Points or the RowSource that this rank gives. An allow-list
/// must name this rank's allowed references, and may name those of other ranks too.
template <class Distance = float>
class DistributedIndex : public Index<Distance> {
public:
  DistributedIndex(MPI_Comm comm, ExecutionSpace const& space, Points const& my_references,
                   Options const& options = {}, ExchangeOptions const& exchange = {})
      : Index<Distance>(IndexBase(Communicator(comm), space, my_references, options, exchange)) {}
  DistributedIndex(MPI_Comm comm, ExecutionSpace const& space, RowSource const& references,
                   Options const& options = {}, ExchangeOptions const& exchange = {})
      : Index<Distance>(IndexBase(Communicator(comm), space, references, options, exchange)) {}
};

template <class Data, class... Properties>
DistributedIndex(MPI_Comm, ExecutionSpace const&, Kokkos::View<Data, Properties...> const&,
                 Options const& = {}, ExchangeOptions const& = {})
    -> DistributedIndex<DistanceOf<Kokkos::View<Data, Properties...>>>;

} // namespace kith
