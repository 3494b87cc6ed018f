// Scalings and scores.

#include "analysis/summary.hpp"
#include "base/narrow.hpp"
#include "base/row.hpp"
#include "base/transfer.hpp"

#include <kith/learn.hpp>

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
  Summary const summary = summary_of(comm, space, columns, pass);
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
  RowPass const squares = [&](auto const& take) {
    pass([&](Points const& part, std::int64_t /*first*/) {
      std::int64_t const step = divide_up(slab_values, std::max<std::int64_t>(columns, 1));
      for (std::int64_t row = 0; row < part.rows; row += step) {
        take(rescaled(space, part.slice(row, std::min(step, part.rows - row)), spread, true), 0);
      }
    });
  };
  std::vector<double> const sums = summary_of(comm, space, columns, squares).sum;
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
  return pass_over(comm, points, first);
}

/// The columns of all ranks' rows. A rank with no rows may give any number. Collective.
std::int64_t agree_on_columns(Communicator const& comm, Points const& points) {
  std::int64_t const columns =
      comm.reduced(points.rows > 0 ? points.columns : 0, Reduction::maximum);
  comm.require_same(
      {{"the number of columns", std::to_string(points.rows > 0 ? points.columns : columns)}});
  return columns;
}

Scaling fit(Communicator const& comm, ExecutionSpace const& space, std::int64_t columns,
            RowPass const& pass, Scale scale) {
  comm.require_same({{"the scale", scale == Scale::standard ? "standard" : "minmax"}});
  Scaling scaling = spread_of(comm, space, columns, pass, scale);
  std::replace(scaling.unit.begin(), scaling.unit.end(), 0.0, 1.0);
  return scaling;
}

void check_scaling(Scaling const& scaling, std::int64_t rows, std::int64_t columns) {
  if (scaling.origin.size() != scaling.unit.size() ||
      (rows > 0 && columns != narrow<std::int64_t>(scaling.unit.size()))) {
    throw Error(
        fmt::format("the points have {} columns, but the scaling has {} origins and {} units.",
                    columns, scaling.origin.size(), scaling.unit.size()));
  }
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

Matrix<double> squared_errors(ExecutionSpace const& space, Targets const& truth,
                              Targets const& predictions) {
  if (truth.size() != predictions.size() || truth.extent(0) != predictions.extent(0)) {
    throw Error(fmt::format("there are {} x {} true values for {} x {} predictions.",
                            truth.extent(0), truth.extent(1), predictions.extent(0),
                            predictions.extent(1)));
  }
  auto squares = uninitialised<Matrix<double>>(space, "Kith::Score::squares", truth.extent(0),
                                               truth.extent(1));
  Kokkos::parallel_for(
      "Kith::Score::squares", range(space, narrow<std::int64_t>(truth.size())),
      KOKKOS_LAMBDA(std::int64_t i) {
        double const error = predictions.data()[i] - truth.data()[i];
        squares.data()[i] = error * error;
      });
  return squares;
}

} // namespace

Scaling fit_scaling(ExecutionSpace const& space, Points const& references, Scale scale,
                    MPI_Comm comm) {
  Communicator const ranks = ranks_of(comm);
  std::int64_t const columns = agree_on_columns(ranks, references);
  return fit(ranks, space, columns, single_part(ranks, references), scale);
}

Scaling fit_scaling(ExecutionSpace const& space, RowSource const& references, Scale scale,
                    MPI_Comm comm, Progress const& progress) {
  Communicator const ranks = ranks_of(comm);
  ranks.require_same({{"the source", fmt::format("{} x {}", references.rows, references.columns)}});
  return fit(ranks, space, references.columns, pass_over(ranks, space, references, progress),
             scale);
}

Matrix<double> scaled(ExecutionSpace const& space, Points const& points, Scaling const& scaling) {
  check_scaling(scaling, points.rows, points.columns);
  return rescaled(space, points, scaling, false);
}

RowSource scaled(RowSource const& points, Scaling const& scaling) {
  check_scaling(scaling, points.rows, points.columns);
  auto const read = [points, scaling](std::int64_t first, std::int64_t count, void* to) {
    auto* out = static_cast<double*>(to);
    std::int64_t const step = divide_up(slab_values, points.columns);
    visit(points.type, [&](auto element) {
      std::vector<decltype(element)> stored;
      for (std::int64_t done = 0; done < count; done += step) {
        std::int64_t const rows = std::min(step, count - done);
        stored.resize(narrow<std::size_t>(rows * points.columns));
        points.read(first + done, rows, stored.data());
        for (auto value = stored.begin(); value != stored.end();) {
          for (std::size_t column = 0; column < scaling.unit.size(); ++column) {
            *out++ = rescale(widen(*value++), scaling.origin[column], scaling.unit[column]);
          }
        }
      }
    });
  };
  return {ElementType::float64, points.rows, points.columns, read};
}

ClassScores score_votes(ExecutionSpace const& space, Labels const& truth, Labels const& votes,
                        std::int64_t classes, MPI_Comm comm) {
  Communicator const ranks = ranks_of(comm);
  ranks.require_same({{"the number of classes", std::to_string(classes)}});
  ClassScores scores;
  ranks.together([&] { add_votes(space, truth, votes, classes, scores); });
  scores.queries = ranks.reduced(scores.queries, Reduction::sum);
  scores.right = ranks.reduced(scores.right, Reduction::sum);
  ranks.reduce(scores.confusion, Reduction::sum);
  return scores;
}

RegressionScores score_regression(ExecutionSpace const& space, Targets const& truth,
                                  Targets const& predictions, MPI_Comm comm) {
  Communicator const ranks = ranks_of(comm);
  std::int64_t const columns = agree_on_columns(ranks, truth);
  Matrix<double> squares;
  ranks.together([&] { squares = squared_errors(space, truth, predictions); });
  Summary summary;
  try {
    summary = summary_of(ranks, space, columns, pass_over(ranks, squares, 0));
  } catch (BadValue const&) {
    throw SharedError("a prediction cannot be scored: its query has no neighbour, or its squared "
                      "error is beyond float64. Widen the restriction, or rescale the targets.");
  }
  Scaling const spread =
      spread_of(ranks, space, columns, single_part(ranks, truth), Scale::standard);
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

} // namespace kith
