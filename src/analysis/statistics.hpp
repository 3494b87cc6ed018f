#pragma once

// Scalings and scores of rows that come a part at a time, on any number of ranks. All rest on exact
// sums, so they do not depend on the parts.

#include "analysis/column_totals.hpp"
#include "distributed/communicator.hpp"

#include <kith/learn.hpp>

#include <functional>

namespace kith {

/// Calls a function with each part of this rank's rows and the number of its first, inside
/// Communicator::together. Collective.
using RowPass = std::function<void(std::function<void(Points const&, std::int64_t)> const&)>;

/// Takes one pass, or two for Scale::standard. Collective.
Scaling fit_scaling(Communicator const& comm, ExecutionSpace const& space, std::int64_t columns,
                    RowPass const& pass, Scale scale);

/// As scaled(), from contiguous rows on the host to the host. It makes no call to Kokkos.
void scale_on_host(Points const& points, Scaling const& scaling, double* out);

/// Adds to `scores`, whose confusion matrix is of `classes` rows.
void add_votes(ExecutionSpace const& space, Labels const& truth, Labels const& votes,
               std::int64_t classes, ClassScores& scores);
/// Collective.
ClassScores scores_of_all(Communicator const& comm, ClassScores mine);

void add_squared_errors(ExecutionSpace const& space, Targets const& truth,
                        Targets const& predictions, ColumnTotals& errors);
/// `truth` is this rank's share of the true values, in any division. Collective.
RegressionScores scores_of_all(Communicator const& comm, ExecutionSpace const& space,
                               Targets const& truth, ColumnTotals const& errors);

} // namespace kith
