#pragma once

// What each command makes of final lists.

#include "app/inputs.hpp"
#include "app/outputs.hpp"
#include "app/report.hpp"
#include "distributed/references.hpp"

namespace kith::app {

/// The elements of a view where the host can read them, which on a CPU is where they are.
class HostArray {
public:
  HostArray() = default;
  template <class View>
  HostArray(ExecutionSpace const& space, View const& view) {
    space.fence();
    auto const mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
    data_ = {std::make_shared<decltype(mirror)>(mirror), view.size() > 0 ? mirror.data() : nullptr};
  }

  template <class T = void>
  T const* data() const {
    return static_cast<T const*>(data_.get());
  }

private:
  std::shared_ptr<void const> data_;
};

/// This rank's part of a batch's results, on the host.
struct HostRows {
  Range queries;
  HostArray whole{}; ///< Indices, counts or classes.
  HostArray real{};  ///< Distances or values.
  HostArray offsets{};

  io::ResultRows view() const {
    return {queries.first, queries.count, whole.data<std::int64_t>(), real.data(),
            offsets.data<std::int64_t>()};
  }
};

/// All that outputs must know before the search. In a radius search `neighbours` is still 0.
io::ResultShape shape_of(Account const& account, Inputs const& inputs);

/// For search and radius.
template <class Result>
HostRows rows_on_host(BatchQueries const& queries, Result const& result) {
  return {{queries.first, queries.points.rows}, {{}, result.indices}, {{}, result.distances}};
}
HostRows within_rows(Account const& account, Request const& request, BatchQueries const& queries,
                     WithinLists const& lists);

/// For classify and regress: predicts at every k, and keeps the scores if the truth is known.
class Predictor {
public:
  Predictor(Arguments const& arguments, Inputs const& inputs);

  /// Gives the predictions at the last k.
  HostRows predict(BatchQueries const& queries, Neighbours<double> const& found);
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
