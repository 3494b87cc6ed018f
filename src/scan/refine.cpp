#include "scan/refine.hpp"

#include "core/narrow.hpp"
#include "metrics/key.hpp"
#include "select/top_k.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace kith {
namespace {

/// Larger buffers lie in the workspace, not in a team's fast memory.
constexpr std::int64_t most_scratch_bytes = 30 << 10;

template <class Metric, bool ToPool>
struct Refine {
  RefineTask task;
  std::int64_t capacity; ///< Of a team's buffer.
  Neighbour* buffers;    ///< Null if they are in scratch.
  int const* order;      ///< Of the jobs; null if they are taken as they come.

  KOKKOS_FUNCTION std::size_t scratch_bytes() const {
    return sizeof(Neighbour) * static_cast<std::size_t>(buffers == nullptr ? 1 + capacity : 1);
  }

  KOKKOS_FUNCTION void operator()(Team const& team) const {
    std::int64_t const job = order != nullptr ? order[team.league_rank()] : team.league_rank();
    std::int64_t const query = job % task.queries.count;
    auto* const scratch = static_cast<Neighbour*>(
        team.team_shmem().get_shmem_aligned(scratch_bytes(), alignof(Neighbour)));
    Destination const& to = task.destination;
    if constexpr (ToPool) {
      if (task.candidates.items != nullptr && task.candidates.cuts[query] == HUGE_VALF) {
        return; // Its list was full.
      }
      PoolWriter writer(team, to.pool, task.rows[job], reinterpret_cast<std::uint64_t*>(scratch),
                        task.thresholds[query]);
      while (writer.next_pass()) {
        stream(team, job, writer, to.first_self < 0 ? -1 : to.first_self + task.rows[job]);
      }
    } else {
      TopK best(team, buffers == nullptr ? scratch + 1 : buffers + job * capacity, capacity,
                reinterpret_cast<TeamCount*>(scratch), to.k, task.thresholds[query]);
      stream(team, job, best, -1);
      best.write(to.lists + task.rows[job] * to.k);
    }
  }

  /// Offers each reference of this team's job, but the one with the index `skipped`.
  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void stream(Team const& team, std::int64_t job, Sink& sink,
                                          std::int64_t skipped) const {
    References const& references = task.references;
    std::int64_t const query = job % task.queries.count;
    std::int64_t const number = task.thresholds.selection[query];
    Candidate const* candidates = nullptr;
    std::int64_t begin = 0;
    std::int64_t end = 0;
    if (task.candidates.items != nullptr) {
      candidates = task.candidates.items + query * task.candidates.capacity;
      end = task.candidates.counts[query];
    } else {
      std::int64_t const slice = job / task.queries.count;
      auto const span = task.eligibility.span(number, references.points.rows);
      begin = span.first + (span.second - span.first) * slice / task.slices;
      end = span.first + (span.second - span.first) * (slice + 1) / task.slices;
    }
    // The candidates come first, and then each set of copies, whose rows share one key.
    for (int set = -1; set < task.copies.sets; ++set) {
      if (set >= 0) {
        bool const all = task.destination.k == 0 || task.eligibility.restricts();
        std::int64_t const size = task.copies.sizes[set];
        begin = 0;
        end = all || size < task.destination.k ? size : task.destination.k;
      }
      double key = 0;
      for (; begin < end; begin += team.team_size()) {
        std::int64_t const i = begin + team.team_rank();
        std::int64_t row = 0;
        if (set >= 0) {
          row = task.copies.rows[set][i < end ? i : 0];
        } else if (i < end) {
          row = candidates != nullptr ? candidate_row(candidates, i, end)
                                      : task.eligibility.row_at(i);
        }
        std::int64_t const index = references.index_offset + row;
        bool const wanted = i < end && index != skipped && task.eligibility.admits(number, row);
        if (set >= 0 ? begin == 0 : wanted) {
          key = key_of(Metric(), task.queries, query, references, row);
        }
        if (set >= 0 && key > sink.limit()) {
          break;
        }
        sink.offer(wanted ? Neighbour{key, index} : Neighbour::padding());
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t candidate_row(Candidate const* candidates,
                                                         std::int64_t i, std::int64_t count) const {
    if (!on_gpu && i + rows_ahead < count) {
      prefetch(row_of(task.references.points,
                      task.scramble.row_at(candidates[i + rows_ahead].position)));
    }
    return task.scramble.row_at(candidates[i].position);
  }
};

/// Long lists come from clusters that the filter cannot resolve, and queries in one cluster have
/// the same candidates. A CPU that takes them one after another finds the rows in its cache.
std::vector<int> order_by_candidates(RefineTask const& task) {
  constexpr std::int64_t long_list = 2048;
  CandidateLists const& lists = task.candidates;
  std::int64_t const queries = task.queries.count;
  if (on_gpu || lists.items == nullptr ||
      std::accumulate(lists.counts, lists.counts + queries, std::int64_t{0}) <
          long_list * queries) {
    return {};
  }
  std::vector<std::uint32_t> firsts(narrow<std::size_t>(queries), UINT32_MAX);
  for (std::size_t query = 0; query < firsts.size(); ++query) {
    Candidate const* const items = lists.items + narrow<std::int64_t>(query) * lists.capacity;
    for (std::uint32_t i = 0; i < lists.counts[query]; ++i) {
      firsts[query] = std::min(firsts[query], items[i].position);
    }
  }
  std::vector<int> order(firsts.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [first = firsts.data()](int a, int b) { return first[a] < first[b]; });
  return order;
}

} // namespace

std::int64_t refine_bytes(std::int64_t k, int team_size) {
  std::int64_t const bytes = TopK::capacity(k, team_size) * std::int64_t{sizeof(Neighbour)};
  return bytes > most_scratch_bytes ? bytes : 0;
}

void refine(ExecutionSpace const& space, RefineTask const& task, int team_size,
            Workspace& workspace) {
  std::int64_t const k = task.destination.k;
  std::int64_t const jobs = task.queries.count * task.slices;
  std::int64_t const capacity =
      k > 0 ? narrow<std::int64_t>(narrow<TeamCount>(TopK::capacity(k, team_size))) : 0;
  Neighbour* const buffers =
      refine_bytes(k, team_size) > 0 ? workspace.take<Neighbour>(jobs * capacity) : nullptr;
  std::vector<int> const order = order_by_candidates(task);
  auto const run = [&](auto const& kernel) {
    TeamPolicy policy(space, narrow<int>(jobs), team_size);
    policy.set_scratch_size(
        0, Kokkos::PerTeam(narrow<ScratchSize>(kernel.scratch_bytes() + 2 * alignof(Neighbour))));
    Kokkos::parallel_for("Kith::Scan::refine", light(policy), kernel);
    if (!order.empty()) {
      space.fence();
    }
  };
  with_key(task.references.definition, [&](auto metric) {
    using Metric = decltype(metric);
    k > 0 ? run(Refine<Metric, false>{task, capacity, buffers,
                                      order.empty() ? nullptr : order.data()})
          : run(Refine<Metric, true>{task, capacity, buffers,
                                     order.empty() ? nullptr : order.data()});
  });
}

} // namespace kith
