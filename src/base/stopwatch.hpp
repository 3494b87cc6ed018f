#pragma once

#include <chrono>

namespace kith {

/// Wall time since construction.
class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Runs `work` and adds the time it took to `seconds`.
template <class Work>
void timed(double& seconds, Work&& work) {
  Stopwatch const watch;
  work();
  seconds += watch.seconds();
}

} // namespace kith
