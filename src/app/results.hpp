#pragma once

// What each command makes of a batch.

#include "app/inputs.hpp"
#include "app/outputs.hpp"
#include "app/report.hpp"
#include "base/views.hpp"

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
  HostArray shifts{};

  io::ResultRows view() const {
    return {queries.first,
            queries.count,
            whole.data<std::int64_t>(),
            real.data(),
            offsets.data<std::int64_t>(),
            shifts.data<std::int32_t>()};
  }
};

/// All that outputs must know before the search. In a radius search `neighbours` is still 0.
io::ResultShape shape_of(Account const& account, Inputs const& inputs);

/// Some queries of a batch of k neighbours, counted from its first.
Batch slice_of(Batch const& batch, Range rows);

/// For search and radius. Indices count from the start of their frame, if there are frames.
HostRows rows_on_host(Batch const& batch, io::FrameStarts const& frames);

/// For classify and regress: predicts at every k, and keeps the predictions if they can be scored.
class Predictor {
public:
  Predictor(Arguments const& arguments, Inputs const& inputs);

  /// Gives the predictions at the last k.
  HostRows predict(Batch const& batch);
  /// Collective.
  std::vector<Score> scores(Communicator const& comm) const;

private:
  Targets on_device(std::vector<double> const& values, Vector<double>& storage) const;

  Arguments const& arguments_;
  Inputs const& inputs_;
  ExecutionSpace space_;
  std::int64_t width_;   ///< The references' classes, or the targets.
  std::int64_t classes_; ///< In a confusion matrix.
  Labels labels_;
  Vector<double> storage_;
  Targets targets_;
  Known truth_;                  ///< Of this rank's queries so far.
  std::vector<Known> predicted_; ///< The same for each k.
};

} // namespace kith::app
