#pragma once

// Predictions from the neighbours that a search found, and their scores. Calls return when their
// work is complete.

#include <kith/error.hpp>
#include <kith/learn_types.hpp>
#include <kith/result.hpp>
#include <kith/source.hpp>

#include <mpi.h>

#include <cstdint>

namespace kith {

/// Class numbers from 0. Those of references go by index, and so cover the references of all ranks.
using Labels = Kokkos::View<std::int64_t const*, MemorySpace>;
/// A row of values for each point, in the same way.
using Targets = Matrix<double const>;

/// The class with the most weight, of several the smallest; -1 for a query with no neighbour.
template <class Distance>
Kokkos::View<std::int64_t*, MemorySpace> vote(ExecutionSpace const& space,
                                              Neighbours<Distance> const& neighbours,
                                              Labels const& labels, Voting const& voting = {});

/// Each class's fraction of the weight; zeros for a query with no neighbour.
template <class Distance>
Matrix<double> probabilities(ExecutionSpace const& space, Neighbours<Distance> const& neighbours,
                             Labels const& labels, std::int64_t classes, Voting const& voting = {});

/// The weighted mean of each target; NaN for a query with no neighbour.
template <class Distance>
Matrix<double> regress(ExecutionSpace const& space, Neighbours<Distance> const& neighbours,
                       Targets const& targets, Voting const& voting = {});

/// With 0 `classes` there is no confusion matrix. With a communicator these calls are collective,
/// and score the queries of all ranks: the same bits however those are divided.
ClassScores score_votes(ExecutionSpace const& space, Labels const& truth, Labels const& votes,
                        std::int64_t classes = 0, MPI_Comm comm = MPI_COMM_NULL);
RegressionScores score_regression(ExecutionSpace const& space, Targets const& truth,
                                  Targets const& predictions, MPI_Comm comm = MPI_COMM_NULL);

/// With a communicator it is collective, and fits the references of all ranks.
Scaling fit_scaling(ExecutionSpace const& space, Points const& references, Scale scale,
                    MPI_Comm comm = MPI_COMM_NULL);
Matrix<double> scaled(ExecutionSpace const& space, Points const& points, Scaling const& scaling);

/// The same for a source. With a communicator, each rank reads a slice of it.
Scaling fit_scaling(ExecutionSpace const& space, RowSource const& references, Scale scale,
                    MPI_Comm comm = MPI_COMM_NULL, Progress const& progress = {});
RowSource scaled(RowSource const& points, Scaling const& scaling);

} // namespace kith
