#pragma once

#include "query/team_sort.hpp"

namespace kith {

/// Where a radius search puts lists whose lengths are not known before. A list that finds no room
/// is only counted.
struct Pool {
  Neighbour* items = nullptr;
  std::int64_t capacity = 0;
  std::int64_t* counts = nullptr; ///< For each query.
  std::int64_t* starts = nullptr;
  /// The items taken so far; null if `starts` are given, and `counts` need not be written.
  std::uint64_t* used = nullptr;
};

/// A team puts one query's neighbours in a pool, from a stream that it goes through twice: to count
/// them, and to store them. All threads of the team make each call together.
class PoolWriter {
public:
  /// `shared` is a word that the team shares.
  KOKKOS_FUNCTION PoolWriter(Team const& team, Pool const& pool, std::int64_t query,
                             std::uint64_t* shared, double threshold)
      : team_(team), pool_(pool), query_(query), shared_(shared), limit_{threshold, INT64_MAX} {}

  /// Says whether to go through the stream (again).
  KOKKOS_FUNCTION bool next_pass() {
    team_.team_barrier();
    auto const count = static_cast<std::int64_t>(passes_ > 0 ? *shared_ : 0);
    team_.team_barrier();
    if (list_ != nullptr) {
      team_sort(team_, list_, count);
      return false;
    }
    bool const counted = passes_++ > 0;
    if (team_.team_rank() == 0) {
      *shared_ = 0;
      if (counted) {
        pool_.counts[query_] = count;
        pool_.starts[query_] = static_cast<std::int64_t>(
            Kokkos::atomic_fetch_add(pool_.used, static_cast<std::uint64_t>(count)));
      }
    }
    team_.team_barrier();
    if (counted && (count == 0 || pool_.starts[query_] + count > pool_.capacity)) {
      return false;
    }
    if (counted || pool_.used == nullptr) {
      list_ = pool_.items + pool_.starts[query_];
    }
    return true;
  }

  KOKKOS_FUNCTION double limit() const { return limit_.key; }

  KOKKOS_FUNCTION bool wants(Neighbour const& neighbour) const { return neighbour < limit_; }

  KOKKOS_FUNCTION void offer(Neighbour const& neighbour) {
    if (neighbour < limit_) {
      std::uint64_t const place = team_increment(shared_);
      if (list_ != nullptr) {
        list_[place] = neighbour;
      }
    }
  }

private:
  Team const& team_;
  Pool pool_;
  std::int64_t query_;
  std::uint64_t* shared_;
  Neighbour limit_;
  Neighbour* list_ = nullptr;
  int passes_ = 0;
};

} // namespace kith
