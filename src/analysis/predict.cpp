// One thread takes a query's neighbours in order, so sums are the same bits on every back end.

#include <kith/learn.hpp>

#include "base/narrow.hpp"
#include "base/views.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace kith {
namespace {

/// The neighbours that have a say, and their weights.
template <class Distance>
struct Ballot {
  Neighbours<Distance> neighbours;
  std::int64_t queries;
  std::int64_t k;
  bool by_distance;

  /// Calls `function(index, weight)` for each, and returns the total weight.
  template <class Function>
  KOKKOS_INLINE_FUNCTION double for_each(std::int64_t query, Function const& function) const {
    double const nearest = by_distance ? neighbours.distances(query, 0) : 1.0;
    double const one = nearest < 0x1p-900 ? 0x1p-900 : 1; // Keeps the weights finite.
    double total = 0;
    for (std::int64_t rank = 0; rank < k && neighbours.indices(query, rank) >= 0; ++rank) {
      double const distance = by_distance ? neighbours.distances(query, rank) : 0.0;
      if (nearest == 0 && distance != 0) {
        break;
      }
      double const weight = distance == 0 ? 1 : one / distance;
      function(neighbours.indices(query, rank), weight);
      total += weight;
    }
    return total;
  }
};

/// Checks all that kernels will index with. `labels` is null in a regression.
template <class Distance>
Ballot<Distance> ballot_of(ExecutionSpace const& space, Neighbours<Distance> const& neighbours,
                           Voting const& voting, std::size_t known, std::int64_t const* labels,
                           std::int64_t classes) {
  auto const found = narrow<std::int64_t>(neighbours.indices.extent(1));
  Ballot<Distance> ballot{neighbours, narrow<std::int64_t>(neighbours.indices.extent(0)),
                          voting.k == 0 ? found : voting.k, voting.weights == Weights::distance};
  if (ballot.k < 1 || ballot.k > found) {
    throw Error(fmt::format("k is {}, but the search found {} neighbours.", ballot.k, found));
  }
  auto const references = narrow<std::int64_t>(known);
  int fault = 0;
  Kokkos::parallel_reduce(
      "Kith::Learn::check", range(space, ballot.queries),
      KOKKOS_LAMBDA(std::int64_t query, int& worst) {
        for (std::int64_t rank = 0; rank < ballot.k; ++rank) {
          std::int64_t const index = ballot.neighbours.indices(query, rank);
          int own = 0;
          if (index >= references) {
            own = 3;
          } else if (index >= 0 && labels != nullptr &&
                     (labels[index] < 0 || labels[index] >= classes)) {
            own = 2;
          } else if (index >= 0 && ballot.by_distance &&
                     ballot.neighbours.distances(query, rank) <
                         (rank > 0 ? ballot.neighbours.distances(query, rank - 1) : 0)) {
            own = 1;
          }
          worst = own > worst ? own : worst;
        }
      },
      Kokkos::Max<int>(fault));
  if (fault == 3) {
    throw Error(fmt::format("a neighbour is beyond the {} labels. Give those of all references, on "
                            "all ranks, by index.",
                            references));
  }
  if (fault == 2) {
    throw Error("a label is not a class number. Number the classes from 0.");
  }
  if (fault == 1) {
    throw Error("distance weights need distances, and inner products are not. Use uniform ones.");
  }
  return ballot;
}

} // namespace

template <class Distance>
Vector<std::int64_t> vote(ExecutionSpace const& space, Neighbours<Distance> const& neighbours,
                          Labels const& labels, Voting const& voting) {
  auto const ballot = ballot_of(space, neighbours, voting, labels.size(), labels.data(), INT64_MAX);
  auto votes = uninitialised<Vector<std::int64_t>>(space, "Kith::Learn::votes", ballot.queries);
  Kokkos::parallel_for(
      "Kith::Learn::vote", range(space, ballot.queries), KOKKOS_LAMBDA(std::int64_t query) {
        // Each pass weighs one class and finds the next, so no memory grows with the classes.
        std::int64_t winner = -1;
        double most = 0;
        for (std::int64_t label = -1, next = 0; label != INT64_MAX; label = next) {
          double sum = 0;
          next = INT64_MAX;
          ballot.for_each(query, [&](std::int64_t index, double weight) {
            std::int64_t const own = labels(index);
            sum += own == label ? weight : 0;
            next = own > label && own < next ? own : next;
          });
          if (sum > most) {
            most = sum;
            winner = label;
          }
        }
        votes(query) = winner;
      });
  space.fence();
  return votes;
}

template <class Distance>
Matrix<double> probabilities(ExecutionSpace const& space, Neighbours<Distance> const& neighbours,
                             Labels const& labels, std::int64_t classes, Voting const& voting) {
  auto const ballot = ballot_of(space, neighbours, voting, labels.size(), labels.data(), classes);
  Matrix<double> fractions(Kokkos::view_alloc(space, std::string("Kith::Learn::probabilities")),
                           narrow<std::size_t>(ballot.queries), narrow<std::size_t>(classes));
  Kokkos::parallel_for(
      "Kith::Learn::probabilities", range(space, ballot.queries),
      KOKKOS_LAMBDA(std::int64_t query) {
        double const total = ballot.for_each(query, [&](std::int64_t index, double weight) {
          fractions(query, labels(index)) += weight;
        });
        for (std::int64_t label = 0; label < classes && total > 0; ++label) {
          fractions(query, label) /= total;
        }
      });
  space.fence();
  return fractions;
}

template <class Distance>
Matrix<double> regress(ExecutionSpace const& space, Neighbours<Distance> const& neighbours,
                       Targets const& targets, Voting const& voting) {
  auto const ballot = ballot_of(space, neighbours, voting, targets.extent(0), nullptr, 0);
  auto const width = narrow<std::int64_t>(targets.extent(1));
  double const unknown = std::numeric_limits<double>::quiet_NaN();
  auto means = uninitialised<Matrix<double>>(space, "Kith::Learn::means", ballot.queries, width);
  Kokkos::parallel_for(
      "Kith::Learn::regress", range(space, ballot.queries * width), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const target = i % width;
        double sum = 0;
        double const total = ballot.for_each(i / width, [&](std::int64_t index, double weight) {
          sum = ::fma(weight, targets(index, target), sum);
        });
        means(i / width, target) = total > 0 ? sum / total : unknown;
      });
  space.fence();
  return means;
}

template Vector<std::int64_t> vote(ExecutionSpace const&, Neighbours<float> const&, Labels const&,
                                   Voting const&);
template Vector<std::int64_t> vote(ExecutionSpace const&, Neighbours<double> const&, Labels const&,
                                   Voting const&);
template Matrix<double> probabilities(ExecutionSpace const&, Neighbours<float> const&,
                                      Labels const&, std::int64_t, Voting const&);
template Matrix<double> probabilities(ExecutionSpace const&, Neighbours<double> const&,
                                      Labels const&, std::int64_t, Voting const&);
template Matrix<double> regress(ExecutionSpace const&, Neighbours<float> const&, Targets const&,
                                Voting const&);
template Matrix<double> regress(ExecutionSpace const&, Neighbours<double> const&, Targets const&,
                                Voting const&);

} // namespace kith
