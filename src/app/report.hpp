#pragma once

#include "app/runtime.hpp"
#include "app/search_files.hpp"

#include <kith/index.hpp>

#include <kith/distributed_index.hpp>

#include <optional>
#include <string>

namespace kith::app {

/// The sizes of a search.
struct Sizes {
  std::int64_t references = 0;
  std::int64_t queries = 0;
  std::int64_t dimension = 0;
  ElementType reference_type = ElementType::float32;
  ElementType query_type = ElementType::float32;
};

/// Wall time, on the leading rank.
struct Times {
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
  Sizes sizes;
  ElementType distance_type;
  std::vector<Destination> destinations;
  Filter filter = Filter::none; ///< Of the index.
  Plan plan{};
  std::vector<std::string> labels{}; ///< The names of the classes, or of the targets.
  std::vector<Score> scores{};
  std::int64_t resumed = 0; ///< The queries that an earlier run had done.
  Times seconds{};
  Statistics answered{}; ///< By this rank, as is the next.
  ExchangeStatistics sent{};
  /// What cluster or pairs found: for the report, and in words.
  std::vector<std::pair<std::string, std::int64_t>> findings{};
  std::string found{};

  /// Takes the statistics of an index, and divides up the time of its search. Collective.
  void enter(IndexBase const& index);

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
