#pragma once

// What regions cost in time and in memory. Nothing here is collective.

#include "distributed/batch_size.hpp"

namespace kith::regions {

/// A search, and the references of the rank that has most. Options are resolved.
struct Job {
  Options options;
  ElementType reference_type = ElementType::float32;
  std::int64_t share = 0;
  BatchShape shape;

  /// Whether such references can be divided into regions.
  bool is_possible() const;
  /// Whether this many queries are answered sooner than if each went to every rank.
  bool pays(std::int64_t queries, bool is_divided) const;

  /// The memory of a rank's references and tree, while they are dealt out and afterwards.
  std::int64_t reference_bytes(bool restricted) const;
  /// The memory of a search to which each rank brings `piece` queries, without those and the
  /// result.
  std::int64_t batch_bytes(std::int64_t piece) const;
};

/// The most queries that a rank takes at a time.
struct Limits {
  std::int64_t forwarded; ///< That lie in its region.
  std::int64_t visits;    ///< To other regions, or from them.
};

Limits limits_for(std::int64_t piece, int ranks);

} // namespace kith::regions
