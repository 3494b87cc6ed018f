#pragma once

#include "app/plan.hpp"

#include <optional>
#include <string>

namespace kith::app {

/// Wall time, on the leading rank.
struct Seconds {
  double read = 0;
  double build = 0;
  double search = 0;   ///< With the exchange and, when references stream, their reading.
  double exchange = 0; ///< The part of `search` beyond the busiest rank's own work.
  double write = 0;
  double total = 0;
};

/// What a search was, and how it went.
struct Account {
  Runtime const& runtime;
  Arguments const& arguments;
  Problem problem;
  Plan plan;
  ElementType distance_type;
  std::int64_t resumed = 0; ///< The queries that an earlier run had done.
  Seconds seconds{};

  /// For --dry-run.
  std::string plan_text() const;
  /// For --report. Collective.
  std::string json() const;
  /// The last thing that a search says.
  std::string closing_line() const;
};

} // namespace kith::app
