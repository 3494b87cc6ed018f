#include "app/progress.hpp"

#include "base/units.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace kith::app {
namespace {

constexpr char const* clear_line = "\r\x1b[K";

} // namespace

ProgressBar::ProgressBar(bool shown, std::int64_t first, std::int64_t total)
    : shown_(shown), terminal_(isatty(STDERR_FILENO) != 0), first_(static_cast<double>(first)),
      total_(static_cast<double>(total)), next_(terminal_ ? 1 : 10) {}

ProgressBar::~ProgressBar() {
  if (drawn_) {
    std::fputs(clear_line, stderr);
  }
}

void ProgressBar::show(double done) {
  double const now = watch_.seconds();
  if (!shown_ || now < next_ || done <= first_ || done >= total_) {
    return;
  }
  std::string const state =
      fmt::format("{:.1f}% of {:.0f} queries, {} left", 100 * done / total_, total_,
                  duration_text(now * (total_ - done) / (done - first_)));
  if (terminal_) {
    std::string const bar(static_cast<std::size_t>(20 * done / total_), '#');
    std::fputs(fmt::format("{}[{:<20}] {}", clear_line, bar, state).c_str(), stderr);
    drawn_ = true;
  } else {
    std::fputs(fmt::format("kith: {}\n", state).c_str(), stderr);
  }
  // Lines thin out, so that a night's log stays short.
  next_ = now + (terminal_ ? 0.2 : std::min(now, 600.0));
}

} // namespace kith::app
