#pragma once

#include "select/team_sort.hpp"

namespace kith {

/// A GPU adds atomically to 32 bits of a team's memory in one step, and to 64 only in a loop.
using TeamCount = std::conditional_t<on_gpu, std::uint32_t, std::uint64_t>;

/// A team keeps the k best of a stream of neighbours in a buffer of fixed size, so it ends on any
/// number of ties. All threads of the team make each call together.
class TopK {
public:
  /// The neighbours that a buffer must hold.
  static constexpr std::int64_t capacity(std::int64_t k, int team_size) {
    return k + k / 2 + 2 * std::int64_t{team_size} + 16;
  }

  /// `size` is a counter that the team shares. Keys above `threshold` are ignored.
  KOKKOS_FUNCTION TopK(Team const& team, Neighbour* buffer, std::int64_t capacity, TeamCount* size,
                       std::int64_t k, double threshold)
      : team_(team), buffer_(buffer), capacity_(capacity), size_(size),
        k_(k), worst_{threshold, INT64_MAX} {
    set_size(0);
  }

  /// No neighbour with a greater key can be kept any more.
  KOKKOS_FUNCTION double limit() const { return worst_.key; }

  /// Takes one neighbour from each thread. A thread that has none gives padding.
  KOKKOS_FUNCTION void offer(Neighbour const& neighbour) {
    if (neighbour < worst_) {
      buffer_[team_increment(size_)] = neighbour;
    }
    team_.team_barrier();
    held_ = static_cast<std::int64_t>(*size_);
    team_.team_barrier();
    if (held_ + team_.team_size() > capacity_) {
      trim();
    }
  }

  /// If it has k neighbours, drops all others and lowers the limit to the k-th key.
  KOKKOS_FUNCTION void trim() {
    if (held_ >= k_ && held_ != trimmed_) {
      team_select(team_, buffer_, held_, k_);
      worst_ = buffer_[k_ - 1];
      set_size(trimmed_ = k_);
    }
  }

  /// Writes the k best in order, and padding if there are fewer.
  KOKKOS_FUNCTION void write(Neighbour* list) {
    if (!on_gpu || held_ != trimmed_) {
      team_sort(team_, buffer_, held_);
    }
    for (std::int64_t i = team_.team_rank(); i < k_; i += team_.team_size()) {
      list[i] = i < held_ ? buffer_[i] : Neighbour::padding();
    }
  }

private:
  KOKKOS_FUNCTION void set_size(std::int64_t size) {
    held_ = size;
    if (team_.team_rank() == 0) {
      *size_ = static_cast<TeamCount>(size);
    }
    team_.team_barrier();
  }

  Team const& team_;
  Neighbour* buffer_;
  std::int64_t capacity_;
  TeamCount* size_;
  std::int64_t k_;
  std::int64_t held_ = 0;
  std::int64_t trimmed_ = 0; ///< What `held_` was after the last trim.
  Neighbour worst_;
};

} // namespace kith
