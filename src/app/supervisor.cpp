#include "app/supervisor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace kith::app {
namespace {

/// Half of the minute that SIGTERM leaves.
constexpr double last_hashing_seconds = 30;

std::atomic<int> stop_signal{0};

void catch_stop_signals() {
  for (int const number : {SIGTERM, SIGUSR1, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = [](int caught) {
      if (stop_signal.exchange(caught) != SIGTERM && caught == SIGTERM) {
        alarm(60); // SIGTERM must end even a process that is stuck.
      }
    };
    // A second Ctrl-C ends the program at once. A scheduler may well send its signal twice.
    action.sa_flags = SA_RESTART | (number == SIGINT ? static_cast<int>(SA_RESETHAND) : 0);
    sigaction(number, &action, nullptr);
  }
}

} // namespace

Supervisor::Supervisor(Communicator const& comm, Outputs& outputs, Fingerprints& inputs,
                       Arguments const& arguments, std::int64_t queries)
    : comm_(comm), outputs_(outputs), inputs_(inputs), queries_(queries),
      interval_(static_cast<double>(arguments.checkpoint_seconds)), kept_(outputs.done()),
      progress_(comm.leads() && !arguments.quiet, kept_, queries) {
  if (outputs.resumable()) {
    catch_stop_signals();
  }
}

void Supervisor::check(double queries_under_way) {
  std::int64_t const done = outputs_.done();
  progress_.show(static_cast<double>(done) + queries_under_way);
  if (!outputs_.resumable() || done == queries_) {
    return;
  }
  std::vector<std::int64_t> state{stop_signal, since_kept_.seconds() >= interval_};
  comm_.reduce(state, Reduction::maximum);
  std::int64_t const signal = state[0];
  bool const due = state[1] != 0;

  if (due && signal == 0) {
    inputs_.hash_in_spare_time();
  }
  if ((signal != 0 || due) && done > kept_) {
    Stopwatch const watch;
    outputs_.checkpoint();
    if (interval_ > 0) { // On a slow file system they thin out, to a fiftieth of the time.
      interval_ = std::max(interval_, 50 * watch.seconds());
    }
    kept_ = done;
    since_kept_ = {};
  }
  if (signal != 0) {
    // Only after the rows are safe, since a SIGKILL may follow at once.
    if (done > 0 && !inputs_.all_hashed()) {
      inputs_.hash_for(last_hashing_seconds);
      outputs_.checkpoint();
    }
    throw SharedError(fmt::format(
        "stopped by {} with {} of {} queries done. To finish, run it again with --resume.",
        signal == SIGTERM   ? "SIGTERM"
        : signal == SIGUSR1 ? "SIGUSR1"
                            : "SIGINT",
        done, queries_));
  }
}

} // namespace kith::app
