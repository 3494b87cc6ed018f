#pragma once

#include "base/arithmetic.hpp"
#include "base/kokkos_compat.hpp"
#include "base/narrow.hpp"

namespace kith {

/// Stands in for a Team where there is little work for each: on a GPU it is eight adjacent threads,
/// and on the host one turn of a plain loop. All its threads make each call together.
class SmallTeam {
public:
  static constexpr int size = on_gpu ? 8 : 1;

  KOKKOS_FORCEINLINE_FUNCTION SmallTeam(int number, int rank, void* scratch = nullptr)
      : number_(number), rank_(rank), scratch_(scratch) {}

  KOKKOS_FORCEINLINE_FUNCTION int league_rank() const { return number_; }
  KOKKOS_FORCEINLINE_FUNCTION int team_rank() const { return on_gpu ? rank_ : 0; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int team_size() { return size; }
  KOKKOS_FORCEINLINE_FUNCTION static void team_barrier() { wait_for_lanes(); }

  template <class Reducer>
  KOKKOS_FORCEINLINE_FUNCTION void team_reduce(Reducer const& reducer) const {
    for (int gap = size / 2; gap > 0; gap /= 2) {
      auto const other = from_lane(reducer.reference(), rank_ ^ gap);
      reducer.join(reducer.reference(), other);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION friend void* scratch_of(SmallTeam const& team,
                                                      std::size_t /*bytes*/) {
    return team.scratch_;
  }

private:
  int number_;
  int rank_;
  void* scratch_;
};

/// The further scratch that its launch gave a team. On the host a SmallTeam has none.
KOKKOS_FORCEINLINE_FUNCTION void* scratch_of(Team const& team, std::size_t bytes) {
  return team.team_shmem().get_shmem_aligned(bytes, 16);
}

/// Combines a value of each thread of either kind of team, and gives all of them the result.
template <class Reducer, class AnyTeam>
KOKKOS_FORCEINLINE_FUNCTION auto over_team([[maybe_unused]] AnyTeam const& team,
                                           typename Reducer::value_type value) {
  if constexpr (on_gpu) {
    team.team_reduce(Reducer(value));
  }
  return value;
}

/// Runs `kernel(team, shared)`, where `shared` is a `Kernel::Shared` of the team's own.
template <class Kernel, class AnyTeam>
struct InTeams {
  using Shared = typename Kernel::Shared;
  static constexpr bool small = std::is_same_v<AnyTeam, SmallTeam>;
  static constexpr int block_size = small ? 128 : most_team_size;
  static constexpr int teams_per_block = small ? block_size / SmallTeam::size : 1;

  Kernel kernel;
  int teams;
  unsigned more_scratch;

  KOKKOS_FUNCTION void operator()(Team const& block) const {
    auto* const shared = static_cast<Shared*>(
        block.team_shmem().get_shmem_aligned(teams_per_block * sizeof(Shared), 16));
    if constexpr (small) {
      int const place = block.team_rank() / SmallTeam::size;
      if (int const number = block.league_rank() * teams_per_block + place; number < teams) {
        auto* const more = static_cast<char*>(scratch_of(block, teams_per_block * more_scratch));
        kernel(SmallTeam(number, block.team_rank() % SmallTeam::size, more + place * more_scratch),
               shared[place]);
      }
    } else {
      kernel(block, *shared);
    }
  }
};

/// Launches such a kernel. A Team has `team_size` threads. `more_scratch` is a multiple of 16.
template <class AnyTeam, class Kernel>
void launch_teams(char const* label, ExecutionSpace const& space, Kernel const& kernel,
                  std::int64_t teams, int team_size, std::size_t more_scratch = 0) {
  using Launch = InTeams<Kernel, AnyTeam>;
  if constexpr (Launch::small && !on_gpu) {
    Kokkos::parallel_for(label, range(space, narrow<int>(teams)), [&](std::int64_t number) {
      typename Kernel::Shared shared;
      kernel(SmallTeam(static_cast<int>(number), 0), shared);
    });
  } else {
    // Limits the registers, so that one block works while another waits for memory.
    using Bounds = Kokkos::LaunchBounds<Launch::block_size, Launch::small ? 6 : 2>;
    Kokkos::TeamPolicy<ExecutionSpace, Bounds> policy(
        space, narrow<int>(divide_up(teams, Launch::teams_per_block)),
        Launch::small ? Launch::block_size : team_size);
    policy.set_scratch_size(
        0, Kokkos::PerTeam(narrow<ScratchSize>(
               Launch::teams_per_block * (sizeof(typename Kernel::Shared) + more_scratch) + 48)));
    Kokkos::parallel_for(label, light(policy),
                         Launch{kernel, narrow<int>(teams), narrow<unsigned>(more_scratch)});
  }
}

/// As a team's size, asks for a SmallTeam.
inline constexpr int small_team = 0;

} // namespace kith
