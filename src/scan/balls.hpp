#pragma once

// Rounding takes a part of each point's distance from the centre, so no filter tells the points of
// a tight cluster apart. As a subset, such a cluster gets a centre of its own. A query whose
// neighbours all lie in its cluster's ball needs no other reference.

#include "scan/find_clusters.hpp"
#include "scan/refine.hpp"

namespace kith {

/// The balls of some clusters, and the references in each.
class Balls {
public:
  /// Whether a search could have clusters, if it may keep `spare_bytes` and take `room` meanwhile.
  static bool suit(References const& references, std::int64_t spare_bytes, std::int64_t room);

  Balls(ExecutionSpace const& space, References const& references,
        std::vector<Cluster> const& clusters);

  /// The memory that it holds.
  std::int64_t bytes() const { return static_cast<std::int64_t>(order_.size()) * 8; }
  /// The references that are in a ball.
  std::int64_t rows() const { return places_.back().end(); }
  /// Where each ball's references lie in the order of assign()'s subsets.
  std::vector<Range> const& places() const { return places_; }

  /// For each query of a search, assign() writes its subset and its reach: a key such that the ball
  /// holds every reference with no greater key.
  static constexpr std::int64_t words_per_query = 3;

  /// Gives each selected query its ball's references, or none if it is in no ball or its radius
  /// reaches out of it.
  Subsets assign(Search const& search, Selection const& selection, std::int64_t* storage,
                 RoundStatus* status) const;

  /// Reports the queries whose lists, which are right within their subsets, may lack a neighbour.
  static void prove(Search const& search, Selection const& selection, std::int64_t const* storage,
                    Unproved const& unproved);

private:
  Vector<double> centres_;
  Vector<double> radii_;
  Vector<std::int64_t> order_;  ///< The rows, by ball. Those in none come last.
  Vector<std::int64_t> starts_; ///< Of each ball in that order, and of those in none.
  std::vector<Range> places_;
};

} // namespace kith
