#pragma once

#include "engine/planner.hpp"

namespace kith {

/// How the planner divides a rank's memory among references, batches and working memory.
class MemoryPlan {
public:
  /// Throws if the memory is too small, and names the least that works.
  MemoryPlan(Planner const& planner, Problem const& problem);

  Holding holding() const { return holding_; }
  /// The sizes of a Plan, for a search that goes this way.
  Plan divide(Method const& method) const;

private:
  std::int64_t reference_bytes(Holding holding, std::int64_t rows) const;
  std::int64_t batch_bytes(Holding holding, std::int64_t queries) const;
  std::int64_t least_bytes(Holding holding) const;
  std::int64_t piece_of(std::int64_t queries) const;
  std::int64_t least_working_bytes() const;
  std::int64_t bytes_within() const;
  std::int64_t least_room() const;
  std::int64_t chunk_for(Plan const& plan, Method const& method, std::int64_t spare) const;
  Holding choose_holding() const;
  void check() const;

  Planner const& planner_;
  Machine const& machine_;
  Problem const& problem_;
  std::int64_t working_limit_; ///< 0 if none is given, as is the next.
  std::int64_t limit_;
  /// Whether all is on the device already and stays there, so that there is nothing to divide.
  bool in_place_;
  Problem::FreeMemory free_{}; ///< This rank's part.
  std::int64_t budget_ = 0;
  Holding holding_ = Holding::resident;
};

/// The least working memory with which a shard finds lists of this length: enough, in every part of
/// it, for one query without a filter.
inline std::int64_t least_working_memory(std::int64_t dimension, std::int64_t length) {
  return 64 * (dimension + length + 1024);
}

// Regions are sized here, so that their plan and their buffers agree.

/// The references that the ranks sample to choose regions.
std::int64_t region_sample_size(int ranks);

/// The most queries that a region takes at a time, if each rank brings `piece`.
struct RegionLimits {
  RegionLimits(std::int64_t piece, int ranks);

  std::int64_t local;     ///< That lie in it.
  std::int64_t forwarded; ///< To other regions, or from them.
};

/// In slices, queries whose guessed threshold was too low go again in at most about so many parts.
inline constexpr std::int64_t parts_again = 8;

} // namespace kith
