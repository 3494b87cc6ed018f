#include "scan/refine.hpp"

#include "base/narrow.hpp"
#include "metrics/key.hpp"
#include "query/top_k.hpp"
#include "scan/schedule.hpp"
#include "scan/survivors.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace kith {
namespace {

/// From here on, eight threads of a GPU take a key sooner than one does.
constexpr std::int64_t least_shared_key_columns = 48;

/// What a team shares. Its buffer of neighbours may follow.
struct alignas(Neighbour) Shared {
  std::uint64_t count;
  Survivors::Run run;
};

/// With `SharesKeys`, eight threads share each key.
template <class Metric, bool ToPool, bool SharesKeys>
struct Refine {
  RefineTask task;
  std::int64_t capacity; ///< Of a team's buffer.
  Neighbour* buffers;    ///< Null if they are in scratch.
  int const* order;      ///< Of the jobs; null if they are taken as they come.
  std::int64_t length = TopK::buffer_length(capacity);
  std::int64_t most_usual = most_usual_candidates(task.destination.k); ///< Candidates in a list.

  KOKKOS_FUNCTION std::size_t scratch_bytes() const {
    return sizeof(Shared) +
           sizeof(Neighbour) * static_cast<std::size_t>(buffers == nullptr ? length : 0);
  }

  KOKKOS_FUNCTION void operator()(Team const& team) const {
    std::int64_t const job = order != nullptr ? order[team.league_rank()] : team.league_rank();
    std::int64_t const query = task.slices > 1 ? job % task.queries.count : job;
    auto* const shared =
        static_cast<Shared*>(team.team_shmem().get_shmem_aligned(scratch_bytes(), alignof(Shared)));
    Destination const& to = task.destination;
    CandidateList const list(team, task, query);
    bool const hopeless = list.score_threshold == HUGE_VALF;
    double limit = task.thresholds[query];
    if constexpr (ToPool) {
      PoolWriter writer(team, to.pool, task.rows[job], &shared->count, limit);
      while (!hopeless && writer.next_pass()) {
        stream(list, shared->run, job, query, writer,
               to.first_self < 0 ? -1 : to.first_self + task.rows[job]);
      }
    } else if (!hopeless) {
      TopK best(team,
                buffers == nullptr ? reinterpret_cast<Neighbour*>(shared + 1)
                                   : buffers + job * length,
                capacity, reinterpret_cast<TeamCount*>(&shared->count), to.k, limit);
      stream(list, shared->run, job, query, best, -1);
      best.settle(task.tightens ? nullptr : to.lists + task.rows[job] * to.k);
      limit = best.limit();
    }
    if (task.tightens) {
      list.raise_score_threshold(task, query, score_threshold_for(query, limit));
    } else if (list.items != nullptr && team.team_rank() == 0) {
      prove(list, query, limit);
    }
  }

  /// This is what makes a result exact. Every reference that the filter dropped scored at most the
  /// list's score threshold. If that is no higher than the score threshold for the k-th key, all of
  /// them have larger keys.
  KOKKOS_FORCEINLINE_FUNCTION void prove(CandidateList const& list, std::int64_t query,
                                         double last_key) const {
    std::int64_t const number = task.thresholds.selection[query];
    if (list.score_threshold > score_threshold_for(query, last_key) ||
        (task.reaches != nullptr && last_key > task.reaches[number])) {
      task.unproved[Kokkos::atomic_fetch_add(&task.status->unresolved, 1U)] = number;
    }
    if (list.score_threshold == HUGE_VALF ? task.terms[query].fits : list.size > most_usual) {
      Kokkos::atomic_fetch_add(&task.status->overflowed, 1U);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION float score_threshold_for(std::int64_t query, double key) const {
    return task.bounds.template score_threshold<std::is_same_v<Metric, AnyMetric>>(
        task.terms[query], key);
  }

  /// Offers each reference of this team's job, but the one with the index `skipped`.
  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void stream(CandidateList const& list, Survivors::Run& run,
                                          std::int64_t job, std::int64_t query, Sink& sink,
                                          std::int64_t skipped) const {
    Team const& team = list.team;
    References const& references = task.references;
    std::int64_t const number = task.thresholds.selection[query];
    Survivors survivors(list, run, task.destination.k);
    // Subgroups take one pair each at a time, so the first pairs go to different ones.
    int const place = SharesKeys ? team.team_rank() % lanes * (team.team_size() / lanes) +
                                       team.team_rank() / lanes
                                 : team.team_rank();
    // The candidates come first, and then each set of copies, whose rows share one key.
    for (int set = -1; set < task.copies.sets;) {
      std::int64_t begin = 0;
      std::int64_t end = 0;
      if (set >= 0) {
        bool const all = task.destination.k == 0 || task.eligibility.restricts();
        std::int64_t const size = task.copies.sizes[set];
        end = all || size < task.destination.k ? size : task.destination.k;
      } else if (list.items == nullptr) {
        std::int64_t const slice = job / task.queries.count;
        auto const span = task.eligibility.span(number, references.points.rows);
        begin = span.first + (span.second - span.first) * slice / task.slices;
        end = span.first + (span.second - span.first) * (slice + 1) / task.slices;
      } else {
        end = next_run(survivors, list.score_threshold, query, sink);
      }
      double key = 0;
      for (; begin < end; begin += team.team_size()) {
        std::int64_t const i = begin + place;
        std::int64_t row = 0;
        NextRow next;
        if (set >= 0) {
          row = task.copies.rows[set][i < end ? i : 0];
        } else if (i < end && list.items == nullptr) {
          row = task.eligibility.row_at(i);
        } else if (i < end) {
          row = task.scramble.row_at(run.positions[i]);
          next = row_after(run, i, end);
        }
        std::int64_t const index = references.index_offset + row;
        bool const wanted = i < end && index != skipped && task.eligibility.admits(number, row);
        if constexpr (SharesKeys) {
          if (set < 0 || begin == 0) {
            key =
                shared_keys(team, query, set >= 0 || wanted ? row : -1, set >= 0 ? 1 : end - begin);
          }
        } else if (set >= 0 ? begin == 0 : wanted) {
          key = key_of(Metric(), task.queries, query, references, row, next);
        }
        if (set >= 0 && key > sink.limit()) {
          break;
        }
        sink.offer(wanted ? Neighbour{key, index} : Neighbour::padding());
        if constexpr (!ToPool) {
          if (sink.is_full()) {
            sink.settle();
          }
        }
      }
      set += set >= 0 || list.items == nullptr || end == 0 ? 1 : 0;
    }
  }

  /// The key of each thread's row, of which the team has `count`; -1 is no row. With one row, every
  /// thread gets the key of its subgroup's first.
  KOKKOS_FORCEINLINE_FUNCTION double shared_keys(Team const& team, std::int64_t query,
                                                 std::int64_t row, std::int64_t count) const {
    int const lane = team.team_rank() % lanes;
    double own = 0;
    for (int turn = 0; turn < lanes && turn * (team.team_size() / lanes) < count; ++turn) {
      if (std::int64_t const taken = from_lane(row, turn); taken >= 0) {
        double const key = shared_key_of<Metric>(lane, task.queries, query, task.references, taken);
        own = turn == 0 || turn == lane ? key : own;
      }
    }
    return own;
  }

  /// Returns the size of the next run, or 0 after the last.
  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t next_run(Survivors& survivors, float score_threshold,
                                                    std::int64_t query, Sink& sink) const {
    if constexpr (!ToPool) {
      if (survivors.is_leading()) {
        std::int64_t const size = survivors.next(score_threshold);
        if (size > 0 || task.tightens) {
          return size;
        }
        if (!survivors.end_lead()) {
          return 0;
        }
        sink.settle();
      }
      score_threshold = ::fmaxf(score_threshold, score_threshold_for(query, sink.limit()));
    }
    return survivors.next(score_threshold);
  }

  /// What a CPU should ask for while it reads the candidate `i` of a run.
  KOKKOS_FORCEINLINE_FUNCTION NextRow row_after(Survivors::Run const& run, std::int64_t i,
                                                std::int64_t count) const {
    auto const row_at = [&](std::int64_t place) {
      return row_of(task.references.points, task.scramble.row_at(run.positions[place]));
    };
    for (std::int64_t first = 0; !on_gpu && i == 0 && first < rows_ahead && first < count;
         ++first) {
      prefetch(row_at(first));
    }
    return on_gpu ? NextRow() : NextRow(row_at(i + rows_ahead < count ? i + rows_ahead : i));
  }
};

/// Long lists come from clusters that the filter cannot resolve, and queries in one cluster have
/// the same candidates. A CPU that takes them one after another finds the rows in its cache.
std::vector<int> order_by_candidates(RefineTask const& task) {
  constexpr std::int64_t long_list = 2048;
  CandidateLists const& lists = task.candidates;
  std::int64_t const queries = task.queries.count;
  if (on_gpu || lists.items == nullptr || task.tightens ||
      std::accumulate(lists.counts, lists.counts + queries, std::int64_t{0}) <
          long_list * queries) {
    return {};
  }
  std::vector<std::uint32_t> firsts(narrow<std::size_t>(queries), UINT32_MAX);
  for (std::size_t query = 0; query < firsts.size(); ++query) {
    Candidate const* const items = lists.items + narrow<std::int64_t>(query) * lists.capacity;
    for (std::uint32_t i = 0; i < lists.counts[query] && i < lists.capacity; ++i) {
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
  std::int64_t const bytes =
      TopK::buffer_length(TopK::capacity(k, team_size)) * std::int64_t{sizeof(Neighbour)};
  // Larger buffers lie in the workspace, not in a team's fast memory.
  return bytes + std::int64_t{sizeof(Shared)} > most_team_scratch() ? bytes : 0;
}

void refine(ExecutionSpace const& space, RefineTask const& task, int team_size,
            Workspace& workspace) {
  std::int64_t const k = task.destination.k;
  std::int64_t const jobs = task.queries.count * task.slices;
  std::int64_t const capacity =
      k > 0 ? narrow<std::int64_t>(narrow<TeamCount>(TopK::capacity(k, team_size))) : 0;
  Neighbour* const buffers = refine_bytes(k, team_size) > 0
                                 ? workspace.borrow<Neighbour>(jobs * TopK::buffer_length(capacity))
                                 : nullptr;
  std::vector<int> const order = order_by_candidates(task);
  auto const run = [&](auto metric, auto to_pool, auto shares_keys) {
    Refine<decltype(metric), decltype(to_pool)::value, decltype(shares_keys)::value> const kernel{
        task, capacity, buffers, order.empty() ? nullptr : order.data()};
    // Limits the registers, so that one team works while another waits for memory.
    using Bounds = Kokkos::LaunchBounds<most_team_size, 2>;
    Kokkos::TeamPolicy<ExecutionSpace, Bounds> policy(space, narrow<int>(jobs), team_size);
    policy.set_scratch_size(
        0, Kokkos::PerTeam(narrow<ScratchSize>(kernel.scratch_bytes() + 2 * alignof(Neighbour))));
    Kokkos::parallel_for(task.tightens ? "Kith::Scan::tighten" : "Kith::Scan::refine",
                         light(policy), kernel);
    if (!order.empty()) {
      space.fence();
    }
  };
  with_key(task.references.definition, [&](auto metric) {
    if (k == 0) {
      return run(metric, std::true_type(), std::false_type());
    }
    if constexpr (!std::is_same_v<decltype(metric), AnyMetric>) {
      if (task.references.points.columns >= least_shared_key_columns) {
        return run(metric, std::false_type(), std::true_type());
      }
    }
    run(metric, std::false_type(), std::false_type());
  });
}

} // namespace kith
