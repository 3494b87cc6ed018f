#include "scan/refine.hpp"

#include "core/narrow.hpp"
#include "metrics/metrics.hpp"
#include "select/top_k.hpp"

namespace kith {
namespace {

/// Larger buffers lie in the workspace, not in a team's fast memory.
constexpr std::int64_t most_scratch_bytes = 30 << 10;

template <class Key, class T>
struct Refine {
  RefineTask task;
  std::int64_t capacity; ///< Of a team's buffer.
  Neighbour* buffers;    ///< Null if they are in scratch.

  KOKKOS_FUNCTION std::size_t scratch_bytes() const {
    return sizeof(Neighbour) * static_cast<std::size_t>(buffers == nullptr ? 1 + capacity : 1);
  }

  KOKKOS_FUNCTION void operator()(Team const& team) const {
    std::int64_t const job = team.league_rank();
    std::int64_t const query = job % task.queries.count;
    auto* const scratch = static_cast<Neighbour*>(
        team.team_shmem().get_shmem_aligned(scratch_bytes(), alignof(Neighbour)));
    TopK best(team, buffers == nullptr ? scratch + 1 : buffers + job * capacity, capacity,
              reinterpret_cast<unsigned long long*>(scratch), task.k, task.thresholds[query]);

    References const& references = task.references;
    Candidate const* candidates = nullptr;
    std::int64_t const slice = job / task.queries.count;
    std::int64_t begin = references.points.rows * slice / task.slices;
    std::int64_t end = references.points.rows * (slice + 1) / task.slices;
    if (task.candidates.items != nullptr) {
      candidates = task.candidates.items + query * task.candidates.capacity;
      end = task.candidates.counts[query];
    }
    for (; begin < end; begin += team.team_size()) {
      std::int64_t const i = begin + team.team_rank();
      Neighbour neighbour = Neighbour::padding();
      if (i < end) {
        std::int64_t const row =
            candidates != nullptr ? task.scramble.row_at(candidates[i].position) : i;
        neighbour = {key_of<Key>(task.queries[query], task.queries.length(query),
                                 row_of<T>(references.points, row), references.length(row)),
                     references.index_offset + row};
      }
      best.offer(neighbour);
    }
    best.write(task.lists + task.rows[job] * task.k);
  }
};

} // namespace

std::int64_t refine_bytes(std::int64_t k, int team_size) {
  std::int64_t const bytes = TopK::capacity(k, team_size) * std::int64_t{sizeof(Neighbour)};
  return bytes > most_scratch_bytes ? bytes : 0;
}

void refine(ExecutionSpace const& space, RefineTask const& task, int team_size,
            Workspace& workspace) {
  std::int64_t const jobs = task.queries.count * task.slices;
  std::int64_t const capacity = TopK::capacity(task.k, team_size);
  Neighbour* const buffers =
      refine_bytes(task.k, team_size) > 0 ? workspace.take<Neighbour>(jobs * capacity) : nullptr;
  visit(task.references.metric, [&](auto key) {
    visit(task.references.points.type, [&](auto element) {
      Refine<decltype(key), decltype(element)> const kernel{task, capacity, buffers};
      TeamPolicy policy(space, narrow<int>(jobs), team_size);
      policy.set_scratch_size(
          0, Kokkos::PerTeam(narrow<int>(kernel.scratch_bytes() + 2 * alignof(Neighbour))));
      Kokkos::parallel_for("Kith::Scan::refine", light(policy), kernel);
    });
  });
}

} // namespace kith
