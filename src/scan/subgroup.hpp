#pragma once

#include "base/arithmetic.hpp"
#include "base/narrow.hpp"
#include "base/row.hpp"
#include "base/tune.hpp"

namespace kith {

/// The lanes of a GPU that work on one row, taking its packs in turn. On the host it is one thread.
/// All of a subgroup make each call together.
class Subgroup {
public:
  Subgroup() = default;
  KOKKOS_FUNCTION Subgroup(Team const& team, int size) : team_(&team), size_(size) {
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, size), [&](int lane) { rank_ = lane; });
  }

  /// A power of two.
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return on_gpu ? size_ : 1; }
  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return on_gpu ? rank_ : 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool owns(std::int64_t pack) const {
    return (pack & (size() - 1)) == rank();
  }

  /// As Row::for_each_pack, for the packs that this lane owns.
  template <bool Fast, class Real, class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pack(Row const& row, Function const& function) const {
    row.for_each_pack<Fast, Real>(function, rank(), size());
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T sum(T mine) const {
    return reduce<Kokkos::Sum<T>>(mine);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T largest(T mine) const {
    return reduce<Kokkos::Max<T>>(mine);
  }

private:
  template <class Reducer, class T>
  KOKKOS_FORCEINLINE_FUNCTION T reduce(T mine) const {
    T all = mine;
    if constexpr (on_gpu) {
      Kokkos::parallel_reduce(
          Kokkos::ThreadVectorRange(*team_, size_), [&](int, T& part) { part = mine; },
          Reducer(all));
    }
    return all;
  }

  Team const* team_ = nullptr;
  int size_ = 1;
  int rank_ = 0;
};

/// Turns `work(subgroup, row)` into a kernel, to be run with policy().
template <class Work>
struct BySubgroups {
  Work work;
  std::int64_t rows;
  int subgroup_size;

  /// On a GPU, `rows` must be a multiple of this.
  static constexpr int team_lanes = 128;

  /// A lane gets a few packs, unless the rows are too few to fill a GPU.
  BySubgroups(Work const& its_work, std::int64_t row_count, std::int64_t columns)
      : work(its_work), rows(row_count), subgroup_size(1) {
    std::int64_t const packs_each = rows < 1 << 13 ? 1 : static_cast<int>(tune("T_PACKS", 4));
    while (on_gpu && subgroup_size < 32 && subgroup_size * packs_each * lanes < columns) {
      subgroup_size *= 2;
    }
  }

  auto policy(ExecutionSpace const& space) const {
    if constexpr (on_gpu) {
      int const subgroups = team_lanes / subgroup_size;
      return light(TeamPolicy(space, narrow<int>(rows / subgroups), subgroups, subgroup_size));
    } else {
      return range(space, rows);
    }
  }

  using Item = std::conditional_t<on_gpu, Team const&, std::int64_t>;

  KOKKOS_FUNCTION void operator()(Item item) const { run(item); }

private:
  KOKKOS_FORCEINLINE_FUNCTION void run(Team const& team) const {
    work(Subgroup(team, subgroup_size),
         std::int64_t{team.league_rank()} * team.team_size() + team.team_rank());
  }
  KOKKOS_FORCEINLINE_FUNCTION void run(std::int64_t row) const { work(Subgroup(), row); }
};

} // namespace kith
