#include "analysis/statistics.hpp"

#include "analysis/summary.hpp"
#include "base/narrow.hpp"
#include "base/row.hpp"
#include "base/transfer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kith {
namespace {

constexpr std::int64_t slab_values = 1 << 21;

Communicator ranks_of(MPI_Comm comm) {
  return comm == MPI_COMM_NULL ? Communicator() : Communicator(comm);
}

KOKKOS_INLINE_FUNCTION double rescale(double value, double origin, double unit) {
  return (value - origin) / unit;
}

Matrix<double> rescaled(ExecutionSpace const& space, Points const& points, Scaling const& scaling,
                        bool squared) {
  auto result =
      uninitialised<Matrix<double>>(space, "Kith::Scale::points", points.rows, points.columns);
  if (result.size() == 0) {
    return result;
  }
  Workspace staging("Kith::Scale::staging");
  Points const rows = stage(space, points, staging);
  auto const origin = upload(space, "Kith::Scale::origin", scaling.origin);
  auto const unit = upload(space, "Kith::Scale::unit", scaling.unit);
  Kokkos::parallel_for(
      "Kith::Scale::apply", range(space, rows.rows * rows.columns), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const row = i / rows.columns;
        std::int64_t const column = i % rows.columns;
        double const value =
            rescale(coordinate_of(rows, row, column), origin(column), unit(column));
        result(row, column) = squared ? value * value : value;
      });
  space.fence();
  return result;
}

/// As fit_scaling, but a constant column has the unit 0.
Scaling spread_of(Communicator const& comm, ExecutionSpace const& space, std::int64_t columns,
                  RowPass const& pass, Scale scale) {
  ColumnTotals values(columns);
  pass([&](Points const& part, std::int64_t first) { values.add(space, part, first); });
  Summary const summary = summary_of_all(comm, std::move(values));
  if (summary.count == 0) {
    throw SharedError("there are no rows to take statistics of.");
  }
  auto const count = static_cast<double>(summary.count);
  Scaling ranges{summary.minimum, {}};
  Scaling spread;
  for (std::size_t column = 0; column < summary.sum.size(); ++column) {
    double const width = summary.maximum[column] - summary.minimum[column];
    if (!is_finite(width) || !is_finite(summary.sum[column])) {
      throw SharedError(
          fmt::format("the statistics of column {} overflow float64. Rescale the data.", column));
    }
    ranges.unit.push_back(width);
    spread.origin.push_back(width > 0 ? summary.sum[column] / count : summary.minimum[column]);
    // A power of two keeps the squares in range, and costs no accuracy.
    spread.unit.push_back(width > 0 ? std::ldexp(1.0, std::ilogb(width)) : 1);
  }
  if (scale == Scale::minmax) {
    return ranges;
  }
  ColumnTotals squares(columns);
  pass([&](Points const& part, std::int64_t /*first*/) {
    std::int64_t const step = divide_up(slab_values, std::max<std::int64_t>(columns, 1));
    for (std::int64_t row = 0; row < part.rows; row += step) {
      squares.add(space,
                  rescaled(space, part.slice(row, std::min(step, part.rows - row)), spread, true));
    }
  });
  std::vector<double> const sums = summary_of_all(comm, std::move(squares)).sum;
  for (std::size_t column = 0; column < sums.size(); ++column) {
    spread.unit[column] *= std::sqrt(sums[column] / count);
  }
  return spread;
}

/// One part on each rank, numbered in rank order. Collective.
RowPass single_part(Communicator const& comm, Points const& points) {
  std::vector<std::int64_t> const rows = comm.gathered(points.rows);
  std::int64_t const first =
      std::accumulate(rows.begin(), rows.begin() + comm.rank(), std::int64_t{0});
  return [&comm, points, first](std::function<void(Points const&, std::int64_t)> const& take) {
    comm.together([&] { take(points, first); });
  };
}

/// The columns of all ranks' rows. A rank with no rows may give any number. Collective.
std::int64_t agree_on_columns(Communicator const& comm, Points const& points) {
  std::int64_t const columns =
      comm.reduced(points.rows > 0 ? points.columns : 0, Reduction::maximum);
  comm.require_same(
      {{"the number of columns", std::to_string(points.rows > 0 ? points.columns : columns)}});
  return columns;
}

} // namespace

Scaling fit_scaling(Communicator const& comm, ExecutionSpace const& space, std::int64_t columns,
                    RowPass const& pass, Scale scale) {
  Scaling scaling = spread_of(comm, space, columns, pass, scale);
  std::replace(scaling.unit.begin(), scaling.unit.end(), 0.0, 1.0);
  return scaling;
}

Scaling fit_scaling(ExecutionSpace const& space, Points const& references, Scale scale,
                    MPI_Comm comm) {
  Communicator const ranks = ranks_of(comm);
  ranks.require_same({{"the scale", scale == Scale::standard ? "standard" : "minmax"}});
  std::int64_t const columns = agree_on_columns(ranks, references);
  return fit_scaling(ranks, space, columns, single_part(ranks, references), scale);
}

Matrix<double> scaled(ExecutionSpace const& space, Points const& points, Scaling const& scaling) {
  if (scaling.origin.size() != scaling.unit.size() ||
      (points.rows > 0 && points.columns != narrow<std::int64_t>(scaling.unit.size()))) {
    throw Error(
        fmt::format("the points have {} columns, but the scaling has {} origins and {} units.",
                    points.columns, scaling.origin.size(), scaling.unit.size()));
  }
  return rescaled(space, points, scaling, false);
}

void scale_on_host(Points const& points, Scaling const& scaling, double* out) {
  visit(points.type, [&](auto element) {
    auto const* value = static_cast<decltype(element) const*>(points.data);
    for (std::int64_t row = 0; row < points.rows; ++row) {
      for (std::size_t column = 0; column < scaling.unit.size(); ++column) {
        *out++ = rescale(widen(*value++), scaling.origin[column], scaling.unit[column]);
      }
    }
  });
}

void add_votes(ExecutionSpace const& space, Labels const& truth, Labels const& votes,
               std::int64_t classes, ClassScores& scores) {
  if (truth.size() != votes.size()) {
    throw Error(fmt::format("there are {} true labels for {} votes.", truth.size(), votes.size()));
  }
  auto const count = narrow<std::int64_t>(truth.size());
  std::vector<std::int64_t> const wanted = fetch(space, truth.data(), count);
  std::vector<std::int64_t> const given = fetch(space, votes.data(), count);
  scores.confusion.resize(narrow<std::size_t>(classes * classes));
  scores.queries += count;
  for (std::size_t query = 0; query < wanted.size(); ++query) {
    if (wanted[query] < 0 || (classes > 0 && std::max(wanted[query], given[query]) >= classes)) {
      throw Error(fmt::format(
          "a label of query {} is not a class number. Number the classes from 0.", query));
    }
    scores.right += wanted[query] == given[query] ? 1 : 0;
    if (classes > 0 && given[query] >= 0) {
      ++scores.confusion[narrow<std::size_t>(wanted[query] * classes + given[query])];
    }
  }
}

ClassScores scores_of_all(Communicator const& comm, ClassScores mine) {
  mine.queries = comm.reduced(mine.queries, Reduction::sum);
  mine.right = comm.reduced(mine.right, Reduction::sum);
  comm.reduce(mine.confusion, Reduction::sum);
  return mine;
}

ClassScores score_votes(ExecutionSpace const& space, Labels const& truth, Labels const& votes,
                        std::int64_t classes, MPI_Comm comm) {
  Communicator const ranks = ranks_of(comm);
  ranks.require_same({{"the number of classes", std::to_string(classes)}});
  ClassScores scores;
  ranks.together([&] { add_votes(space, truth, votes, classes, scores); });
  return scores_of_all(ranks, std::move(scores));
}

void add_squared_errors(ExecutionSpace const& space, Targets const& truth,
                        Targets const& predictions, ColumnTotals& errors) {
  if (truth.size() != predictions.size() || truth.extent(0) != predictions.extent(0)) {
    throw Error(fmt::format("there are {} x {} true values for {} x {} predictions.",
                            truth.extent(0), truth.extent(1), predictions.extent(0),
                            predictions.extent(1)));
  }
  auto const squares = uninitialised<Matrix<double>>(space, "Kith::Score::squares", truth.extent(0),
                                                     truth.extent(1));
  Kokkos::parallel_for(
      "Kith::Score::squares", range(space, narrow<std::int64_t>(truth.size())),
      KOKKOS_LAMBDA(std::int64_t i) {
        double const error = predictions.data()[i] - truth.data()[i];
        squares.data()[i] = error * error;
      });
  try {
    errors.add(space, squares);
  } catch (BadValue const&) {
    throw Error("a prediction cannot be scored: its query has no neighbour, or its squared error "
                "is beyond float64. Widen the restriction, or rescale the targets.");
  }
}

RegressionScores scores_of_all(Communicator const& comm, ExecutionSpace const& space,
                               Targets const& truth, ColumnTotals const& errors) {
  Summary const summary = summary_of_all(comm, errors);
  Scaling const spread = spread_of(comm, space, narrow<std::int64_t>(summary.sum.size()),
                                   single_part(comm, truth), Scale::standard);
  RegressionScores scores;
  for (std::size_t target = 0; target < summary.sum.size(); ++target) {
    double const rmse = std::sqrt(summary.sum[target] / static_cast<double>(summary.count));
    double const deviation = spread.unit[target];
    if (deviation > 0 && deviation < 1e-130) {
      throw SharedError(
          "the targets differ by so little that squared errors are below float64. Rescale them.");
    }
    double const ratio = deviation > 0 ? rmse / deviation : rmse > 0 ? 1 : 0;
    scores.rmse.push_back(rmse);
    scores.r2.push_back(1 - ratio * ratio);
  }
  return scores;
}

RegressionScores score_regression(ExecutionSpace const& space, Targets const& truth,
                                  Targets const& predictions, MPI_Comm comm) {
  Communicator const ranks = ranks_of(comm);
  ColumnTotals errors(agree_on_columns(ranks, truth));
  ranks.together([&] { add_squared_errors(space, truth, predictions, errors); });
  return scores_of_all(ranks, space, truth, errors);
}

} // namespace kith
