#pragma once

#include "app/arguments.hpp"
#include "app/outputs.hpp"
#include "app/progress.hpp"

namespace kith::app {

/// Looks after a long run: shows progress, writes checkpoints, and stops it cleanly on SIGTERM,
/// SIGUSR1 or SIGINT.
class Supervisor {
public:
  Supervisor(Communicator const& comm, Outputs& outputs, Fingerprints& inputs,
             Arguments const& arguments, std::int64_t queries);

  /// Call it every few seconds, with how far into its next queries the search is. Throws if any
  /// rank was asked to stop. Collective.
  void check(double queries_under_way = 0);

private:
  Communicator const& comm_;
  Outputs& outputs_;
  Fingerprints& inputs_;
  std::int64_t queries_;
  double interval_;   ///< Between checkpoints, in seconds.
  std::int64_t kept_; ///< The queries in the last checkpoint.
  Stopwatch since_kept_;
  ProgressBar progress_;
};

} // namespace kith::app
