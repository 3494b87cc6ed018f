#pragma once

// Rounding takes a part of each point's distance from the centre, so no filter tells the points of
// a tight cluster apart. A cell is such a cluster with a centre of its own. A query whose
// neighbours all lie in its cell's ball needs no other reference.

#include "scan/balls.hpp"

#include <functional>
#include <optional>

namespace kith {

class Cells {
public:
  /// Whether a search could have cells, if finding and listing them may take `spare_bytes`.
  static bool suit(Search const& search, std::int64_t spare_bytes);

  /// Looks for the clusters that `frame` does not resolve. There may be none.
  Cells(Search const& search, Frame const& frame, std::int64_t spare_bytes);

  /// The memory that it holds.
  std::int64_t bytes() const { return bytes_; }
  /// Says how much more it may take.
  using Spare = std::function<std::int64_t()>;

  /// Workspace for one query.
  static constexpr std::int64_t bytes_per_query = sizeof(double) + sizeof(std::int64_t);

  /// A filtered round, of each query in its own cell. `scratch` has bytes_per_query for each query
  /// of the search. Returns false, having done nothing, if no cell has enough of the queries.
  bool run_round(Search search, Selection const& selection, void* scratch, Spare const& spare,
                 std::int64_t* unresolved);

private:
  struct Cell {
    Frame frame;
    Scramble rows;
    std::optional<PreparedReferences> prepared; ///< From its first query on, if there is room.
  };

  /// Takes away the homes of queries whose cell is not worth a round.
  void keep_paying(Search const& search, std::vector<std::int16_t>& homes) const;
  bool search_cell(Search const& search, Selection const& selection, Cell& cell,
                   std::int64_t& spare_bytes, std::int64_t* unresolved);

  std::optional<Balls> balls_;
  Vector<std::uint32_t> rows_; ///< By cell.
  std::vector<Cell> cells_;
  std::int64_t bytes_ = 0;
};

} // namespace kith
