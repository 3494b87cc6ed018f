#pragma once

// Rounding takes a part of each point's distance from the centre, so no filter tells the points of
// a tight cluster apart. Here each such cluster is prepared around a centre of its own. A query
// whose neighbours all lie in its cluster's ball needs no other reference.

#include "scan/balls.hpp"
#include "scan/round.hpp"

#include <functional>
#include <optional>

namespace kith {

class ClusterSearch {
public:
  /// Whether a search could have clusters, if finding and listing them may take `spare_bytes`.
  static bool suit(Search const& search, std::int64_t spare_bytes);

  /// Looks for the clusters that `normalisation` does not resolve. There may be none.
  ClusterSearch(Search const& search, Filter filter, Normalisation const& normalisation,
                std::int64_t spare_bytes);

  /// The memory that it holds.
  std::int64_t bytes() const { return bytes_; }
  /// Says how much more it may take.
  using Spare = std::function<std::int64_t()>;

  /// Workspace for one query.
  static constexpr std::int64_t bytes_per_query = sizeof(double) + sizeof(std::int64_t);

  /// A filtered round, of each query in its own cluster. `scratch` has bytes_per_query for each
  /// query of the search. Returns false, having done nothing, if no cluster has enough of the
  /// queries.
  bool run_round(Search const& search, Selection const& selection, void* scratch,
                 Spare const& spare, Unproved unproved);

private:
  struct Part {
    Normalisation normalisation;
    Scramble rows;
    std::optional<PreparedReferences> prepared; ///< From its first query on, if there is room.
  };

  /// Unassigns queries whose cluster has too few of them to repay a pass.
  void unassign_few(Search const& search, std::vector<std::int16_t>& assignments) const;
  bool search_cluster(Search const& search, Selection const& selection, Part& cluster,
                      std::int64_t& spare_bytes, Unproved const& unproved);

  Filter filter_;
  std::optional<Balls> balls_;
  Vector<std::uint32_t> rows_; ///< By cluster.
  std::vector<Part> clusters_;
  std::int64_t bytes_ = 0;
};

} // namespace kith
