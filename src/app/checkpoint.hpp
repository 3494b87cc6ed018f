#pragma once

// The contents of a checkpoint file.

#include "app/fingerprints.hpp"
#include "io/digest.hpp"

#include <optional>

namespace kith::app {

/// What is finished of one output.
struct KeptOutput {
  /// The bytes of its rows, where they differ in length. For compressed rows, the neighbours.
  std::int64_t length = 0;
  std::vector<io::Span> spans{}; ///< The header and those rows.
  std::uint32_t checksum = 0;    ///< Of those spans.
};

/// How far a search is, and which search it is. Version 1 has only the search, the queries and the
/// lengths.
struct Checkpoint {
  static constexpr int newest_version = 2;

  int version = newest_version;
  Settings search{}; ///< All that the outputs' bytes depend on, other than the input files.
  std::vector<Fingerprint> inputs{};
  std::int64_t queries = 0;
  std::int64_t seconds = 0;                 ///< That all runs so far have taken.
  std::optional<std::int64_t> neighbours{}; ///< Of all queries, if they were counted first.
  std::vector<KeptOutput> outputs{};

  std::string text() const;
  /// Throws an Error that says only why, if the text is damaged or of a later version.
  static Checkpoint parse(std::string const& text);

  /// Says how another search differs from this one; empty if it does not. Only for version 1 do the
  /// files count, by their names, sizes and times.
  std::string compare_with(Settings other, std::vector<Fingerprint> const& files) const;
};

} // namespace kith::app
