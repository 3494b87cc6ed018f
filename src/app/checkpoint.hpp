#pragma once

#include "distributed/communicator.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace kith::app {

/// How much of a result is written.
struct Mark {
  std::int64_t queries = 0;
  /// Of their rows in each output, where rows differ in length. For compressed rows, neighbours.
  std::vector<std::int64_t> bytes;
};

/// The file beside an unfinished output that says how far it is, and of which search. Each output
/// has its own, so that another run that takes over one of them cannot go unnoticed.
class Checkpoint {
public:
  static constexpr int format_version = 1;

  /// `search` is all that the output's bytes depend on.
  Checkpoint(std::string const& output, Settings search);

  /// Empty for an output that cannot be resumed: a pipe, a device or standard output.
  std::string const& path() const { return path_; }
  /// Whether it is there, and the unfinished output too.
  bool exists() const;

  /// Throws if it is of another search or version, or goes beyond these numbers.
  Mark read(std::int64_t queries, std::size_t outputs) const;
  /// Replaces it in one step. The rows must be on the disk already.
  void write(Mark const& mark) const;
  void remove() const;
  void remove_with_output() const;

private:
  std::string partial_;
  std::string path_;
  Settings search_;
};

} // namespace kith::app
