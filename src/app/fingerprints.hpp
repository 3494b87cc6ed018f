#pragma once

#include "app/arguments.hpp"
#include "base/stopwatch.hpp"

namespace kith::app {

/// What one input file is known by.
struct Fingerprint {
  std::string option;
  std::string path; ///< As given, with any dataset.
  std::int64_t bytes = 0;
  std::string modified{};
  /// The inode and the time of its last change. Every write moves that, and no user can set it.
  std::string stamp{};
  std::int64_t hashed = 0; ///< How many of the first bytes are in `hash`.
  std::uint64_t hash = 0;
};

/// The input files of a run. While it runs their stamps show any change; between runs their
/// contents count. Every rank has the same values, and calls are collective.
class Fingerprints {
public:
  /// Takes the stamps, so make it before any input is opened.
  Fingerprints(Communicator const& comm, Arguments const& arguments);

  std::vector<Fingerprint> const& files() const { return files_; }

  /// Throws if a file has changed since construction.
  void require_unchanged() const;

  bool all_hashed() const;
  /// Goes on hashing, as far as a small fraction of the run's time allows.
  void hash_in_spare_time();
  /// Goes on hashing, for about this long at most.
  void hash_for(double seconds);

  /// Says how the files differ from those of an earlier run; empty if they do not. What that run
  /// hashed then need not be hashed again.
  std::string compare_with(std::vector<Fingerprint> const& earlier);

private:
  void hash(std::vector<Fingerprint*> const& files, double seconds);

  Communicator const& comm_;
  std::vector<Fingerprint> files_;
  Stopwatch run_;
  double hashing_seconds_ = 0;
};

} // namespace kith::app
