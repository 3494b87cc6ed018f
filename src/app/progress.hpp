#pragma once

#include "base/stopwatch.hpp"

#include <cstdint>

namespace kith::app {

/// Shows how far a long run is, on standard error: a bar on a terminal, and plain lines in a log.
class ProgressBar {
public:
  /// `first` of the `total` queries were done by an earlier run.
  ProgressBar(bool shown, std::int64_t first, std::int64_t total);
  ~ProgressBar();
  ProgressBar(ProgressBar const&) = delete;
  ProgressBar& operator=(ProgressBar const&) = delete;

  /// A pass over part of the references counts as a part of its queries.
  void show(double done);

private:
  bool shown_;
  bool terminal_;
  double first_;
  double total_;
  double next_; ///< When to show it next, in seconds.
  bool drawn_ = false;
  Stopwatch watch_;
};

} // namespace kith::app
