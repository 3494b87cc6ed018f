#pragma once

// What each command makes of final lists.

#include "app/inputs.hpp"
#include "app/outputs.hpp"
#include "app/report.hpp"
#include "distributed/references.hpp"

namespace kith::app {

/// This rank's part of a batch's results, on the host.
struct HostRows {
  Range queries;
  std::vector<std::int64_t> whole{}; ///< Indices, counts or classes.
  std::vector<char> real{};          ///< Distances or values.
  std::vector<std::int64_t> offsets{};

  io::ResultRows view() const {
    return {queries.first, queries.count, whole.data(), real.data(),
            offsets.empty() ? nullptr : offsets.data()};
  }
};

/// All that outputs must know before the search. In a radius search `neighbours` is still 0.
io::ResultShape shape_of(Account const& account, Inputs const& inputs);

/// For search and radius. With no queries they do nothing.
HostRows nearest_rows(Account const& account, Request const& request, BatchQueries const& queries,
                      NeighbourLists const& lists);
HostRows within_rows(Account const& account, Request const& request, BatchQueries const& queries,
                     WithinLists const& lists);

/// For classify and regress: predicts at every k, and keeps the scores if the truth is known.
class Predictor {
public:
  Predictor(Arguments const& arguments, Inputs const& inputs);

  /// Gives the predictions at the last k.
  HostRows predict(Request const& request, BatchQueries const& queries,
                   NeighbourLists const& lists);
  /// Collective.
  std::vector<Score> scores(Communicator const& comm) const;

private:
  void classify(Neighbours<double> const& found, std::size_t at, HostRows& rows);
  void regress(Neighbours<double> const& found, std::size_t at, HostRows& rows);
  Targets on_device(std::vector<double> const& values, Vector<double>& storage) const;

  Arguments const& arguments_;
  Inputs const& inputs_;
  ExecutionSpace space_;
  std::int64_t width_;   ///< The references' classes, or the targets.
  std::int64_t classes_; ///< In a confusion matrix.
  Labels labels_;
  Vector<double> storage_;
  Targets targets_;
  std::vector<ClassScores> votes_; ///< For each k, as are the errors.
  std::vector<ColumnTotals> errors_;
};

} // namespace kith::app
