#pragma once

#include "distributed/communicator.hpp"

#include <kith/element.hpp>
#include <kith/options.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kith::app {

enum class Command { search, info };

/// What the command line and the deck ask for. Empty or 0 stands for not given.
struct Arguments {
  Command command = Command::info;
  std::string deck;

  std::vector<std::string> references;
  std::vector<std::string> queries;
  std::string columns;

  std::int64_t k = 0;
  Metric metric = Metric::euclidean;
  bool include_self = false;

  std::string out;
  std::string distances;
  std::optional<ElementType> distance_type;
  std::string report;

  Filter filter = Filter::automatic;
  std::int64_t memory = 0;
  std::int64_t batch = 0;
  int threads = 0;
  std::optional<bool> gpu_aware_mpi;

  bool dry_run = false;
  bool resume = false;
  std::int64_t checkpoint_seconds = 5;
  bool quiet = false;

  /// All that ranks must agree on.
  Settings settings() const;
};

/// Empty once --help or --version has been answered. Throws an Error for wrong usage.
std::optional<Arguments> parse_arguments(int argc, char** argv, bool print_help);

} // namespace kith::app
