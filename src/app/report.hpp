#pragma once

#include "app/plan.hpp"
#include "app/search_files.hpp"

#include <kith/distributed_index.hpp>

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

/// How good the predictions at one k were.
struct Score {
  std::int64_t k = 0;
  ClassScores votes{};
  RegressionScores regression{};
};

/// What a search was, and how it went.
struct Account {
  Runtime const& runtime;
  Arguments const& arguments;
  Problem problem;
  Plan plan;
  ElementType distance_type;
  std::vector<Destination> destinations;
  std::vector<std::string> labels{}; ///< The names of the classes, or of the targets.
  std::vector<Score> scores{};
  std::int64_t resumed = 0; ///< The queries that an earlier run had done.
  Seconds seconds{};
  ExchangeStatistics sent{}; ///< By this rank, if ranks have regions.

  /// For --dry-run.
  std::string plan_text() const;
  /// A line for each k, and any confusion matrices.
  std::string scores_text() const;
  /// For --report. Collective.
  std::string json() const;
  /// The last thing that a search says.
  std::string closing_line() const;
};

} // namespace kith::app
