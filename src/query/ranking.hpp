#pragma once

#include "query/team_sort.hpp"

namespace kith {

/// Whether `a` comes before `b`, without a branch.
KOKKOS_FORCEINLINE_FUNCTION int precedes(Neighbour const& a, Neighbour const& b) {
  return static_cast<int>(a.key < b.key) |
         (static_cast<int>(a.key == b.key) & static_cast<int>(a.index < b.index));
}

/// As Ranking::for_each(), for so few neighbours that each is compared with all.
template <class AnyTeam, class Function>
KOKKOS_FORCEINLINE_FUNCTION void rank_few(AnyTeam const& team, Neighbour const* items, int count,
                                          std::int64_t first, std::int64_t end,
                                          Function const& function) {
  for (int i = team.team_rank(); i < count; i += on_gpu ? team.team_size() : 1) {
    Neighbour const item = items[i];
    int rank = 0;
    for (int other = 0; other < count; ++other) {
      rank += precedes(items[other], item);
    }
    if (rank >= first && rank < end) {
      function(rank, item);
    }
  }
  team.team_barrier();
}

/// Finds the places that distinct neighbours have in their order, without moving them: it deals
/// them into as many buckets as there are neighbours, by key, and compares each with its bucket.
/// All threads of a team make each call together.
class Ranking {
public:
  /// Words of scratch for each neighbour.
  static constexpr int words = 2;

  /// Sorts the items instead if their keys are so uneven that buckets would be slow.
  KOKKOS_FUNCTION Ranking(Team const& team, Neighbour* items, std::int64_t count,
                          std::uint32_t* scratch)
      : team_(team), items_(items), count_(count), ends_(scratch), order_(scratch + count) {
    sorted_ = count > most_in_one_bucket && !deal();
    if (sorted_) {
      team_sort(team, items, count);
    }
  }

  /// Has one thread call `function(rank, neighbour)` for each rank in [first, end).
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(std::int64_t first, std::int64_t end,
                                            Function const& function) const {
    if (count_ <= most_in_one_bucket) {
      rank_few(team_, items_, static_cast<int>(count_), first, end, function);
      return;
    }
    for (std::int64_t i = team_.team_rank(); i < count_; i += on_gpu ? team_.team_size() : 1) {
      Neighbour const item = items_[i];
      std::int64_t rank = sorted_ ? i : 0;
      if (!sorted_) {
        std::uint32_t const bucket = bucket_of(item);
        std::uint32_t const last = ends_[bucket];
        std::uint32_t other = bucket > 0 ? ends_[bucket - 1] : 0;
        for (rank = other, other = rank < end && last > first ? other : last; other < last;
             ++other) {
          rank += precedes(items_[order_[other]], item);
        }
      }
      if (rank >= first && rank < end) {
        function(rank, item);
      }
    }
    team_.team_barrier();
  }

private:
  static constexpr std::int64_t most_in_one_bucket = on_gpu ? 96 : 24;
  /// Sorting costs about as much as this many comparisons for each neighbour.
  static constexpr double most_comparisons = on_gpu ? 128 : 48;

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t bucket_of(Neighbour const& item) const {
    return static_cast<std::uint32_t>((item.key - least_) * scale_);
  }

  KOKKOS_FUNCTION bool deal() {
    if (count_ > INT32_MAX) {
      return false;
    }
    auto const all = Kokkos::TeamThreadRange(team_, static_cast<int>(count_));
    Kokkos::MinMaxScalar<double> span{};
    Kokkos::parallel_reduce(
        all,
        [&](int i, Kokkos::MinMaxScalar<double>& part) {
          part.min_val = items_[i].key < part.min_val ? items_[i].key : part.min_val;
          part.max_val = items_[i].key > part.max_val ? items_[i].key : part.max_val;
          ends_[i] = 0;
        },
        Kokkos::MinMax<double>(span));
    least_ = span.min_val;
    scale_ = static_cast<double>(count_ - 1) / (span.max_val - span.min_val);
    if (!(scale_ > 0 && scale_ < HUGE_VAL)) {
      return false;
    }
    team_.team_barrier();
    double comparisons = 0;
    Kokkos::parallel_reduce(
        all,
        [&](int i, double& part) { part += 2.0 * team_increment(ends_ + bucket_of(items_[i])); },
        comparisons);
    if (comparisons > most_comparisons * static_cast<double>(count_)) {
      return false;
    }
    team_.team_barrier();
    Kokkos::parallel_scan(all, [&](int bucket, std::uint32_t& start, bool last_pass) {
      std::uint32_t const size = ends_[bucket];
      if (last_pass) {
        ends_[bucket] = start;
      }
      start += size;
    });
    team_.team_barrier();
    Kokkos::parallel_for(all, [&](int i) {
      order_[team_increment(ends_ + bucket_of(items_[i]))] = static_cast<std::uint32_t>(i);
    });
    team_.team_barrier();
    return true;
  }

  Team const& team_;
  Neighbour* items_;
  std::int64_t count_;
  std::uint32_t* ends_;  ///< Of each bucket, in `order_`.
  std::uint32_t* order_; ///< The items' places, by bucket.
  double least_ = 0;
  double scale_ = 0;
  bool sorted_ = false;
};

} // namespace kith
