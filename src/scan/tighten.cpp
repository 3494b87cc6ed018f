#include "scan/tighten.hpp"

#include "core/narrow.hpp"
#include "metrics/key.hpp"

namespace kith {
namespace {

constexpr int most_halvings = 48;

/// How many of some candidates score in [least, end).
KITH_HOT_FUNCTION unsigned count_between(Candidate const* items, std::int64_t first,
                                         std::int64_t size, int step, float least, float end) {
  unsigned count = 0;
  for (std::int64_t i = first; i < size; i += on_gpu ? step : 1) {
    count += static_cast<unsigned>(items[i].score >= least) &
             static_cast<unsigned>(items[i].score < end);
  }
  return count;
}

/// One query's candidates, and the team that works on them.
struct List {
  Team const& team;
  Candidate* items;
  std::int64_t size;
  float wild_score; ///< Scores from here up say nothing about a key.

  KOKKOS_FUNCTION unsigned count_from(float least) const {
    unsigned count =
        count_between(items, team.team_rank(), size, team.team_size(), least, wild_score);
    if constexpr (on_gpu) {
      team.team_reduce(Kokkos::Sum<unsigned>(count));
    }
    return count;
  }

  /// Lowers the scores of candidates that the query may not have below every cut.
  KOKKOS_FUNCTION void strike_ineligible(RefineTask const& batch, std::int64_t query) const {
    for (std::int64_t i = team.team_rank(); i < size; i += team.team_size()) {
      if (!batch.eligibility.admits(batch.rows[query], batch.scramble.row_at(items[i].position))) {
        items[i].score = -HUGE_VALF;
      }
    }
    team.team_barrier();
  }

#ifndef KITH_COMPILING_FOR_GPU
  /// The largest key among `rank` candidates that score at least `least`. For a host team.
  double largest_key(RefineTask const& batch, std::int64_t query, float least,
                     std::int64_t rank) const {
    Candidate const* const end = std::partition(items, items + size, [&](Candidate const& item) {
      return item.score >= least && item.score < wild_score;
    });
    double largest = -HUGE_VAL;
    for (Candidate const* item = items; item < end && item < items + rank; ++item) {
      prefetch(row_of(batch.references.points, batch.scramble.row_at(item->position)));
    }
    for (Candidate const* item = items; item < end && item < items + rank; ++item) {
      largest = std::max(largest, key_of(AnyMetric(), batch.queries, query, batch.references,
                                         batch.scramble.row_at(item->position)));
    }
    return largest;
  }
#endif

  /// A score above `cut` that `rank` candidates reach, and few more; or `cut` if there is none.
  KOKKOS_FUNCTION float score_at(std::int64_t rank, float cut) const {
    Kokkos::MinMaxScalar<float> span{};
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, size),
        [&](std::int64_t i, Kokkos::MinMaxScalar<float>& part) {
          float const score = items[i].score;
          if (score > cut && score < wild_score) {
            part.min_val = score < part.min_val ? score : part.min_val;
            part.max_val = score > part.max_val ? score : part.max_val;
          }
        },
        Kokkos::MinMax<float>(span));
    float low = span.min_val;
    float high = span.max_val;
    std::int64_t reached = count_from(low);
    if (reached < rank) {
      return cut;
    }
    for (int i = 0; i < most_halvings && reached > rank + rank / 32; ++i) {
      float const middle = low + (high - low) / 2;
      if (middle <= low || middle >= high) {
        break;
      }
      std::int64_t const count = count_from(middle);
      if (count >= rank) {
        low = middle;
        reached = count;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /// Moves the candidates above `cut` to the front, counting them in `*kept`, which is 0.
  KOKKOS_FUNCTION void keep_above(float cut, std::uint32_t* kept) const {
    if (!on_gpu) { // Without a branch, which a CPU would often mispredict.
      std::uint32_t next = 0;
      for (std::int64_t i = 0; i < size; ++i) {
        Candidate const candidate = items[i];
        items[next] = candidate;
        next += candidate.score > cut ? 1 : 0;
      }
      *kept = next;
      return;
    }
    for (std::int64_t first = 0; first < size; first += team.team_size()) {
      std::int64_t const i = first + team.team_rank();
      Candidate const candidate = i < size ? items[i] : Candidate{cut, 0};
      team.team_barrier(); // Writes go only to places that have been read.
      if (candidate.score > cut) {
        items[team_increment(kept)] = candidate;
      }
    }
  }
};

} // namespace

void tighten(ExecutionSpace const& space, RefineTask const& batch, Bounds const& bounds,
             QueryTerms const* terms, std::int64_t rank, int groups, int team_size) {
  Kokkos::parallel_for(
      "Kith::Scan::tighten", light(TeamPolicy(space, narrow<int>(batch.queries.count), team_size)),
      KOKKOS_LAMBDA(Team const& team) {
        CandidateLists const& lists = batch.candidates;
        int const query = team.league_rank();
        std::int64_t const size = groups > 0 ? groups : std::int64_t{lists.counts[query]};
        List const list{team, lists.items + query * lists.capacity, size, bounds.wild_score()};
        float cut = size > lists.capacity ? HUGE_VALF : lists.cuts[query];
        bool const alive = cut < HUGE_VALF;
        if (alive && batch.eligibility.restricts()) {
          list.strike_ineligible(batch, query);
        }
        float const score = alive && size >= rank ? list.score_at(rank, cut) : cut;
        if (score > cut) {
          double key = bounds.upper_key(terms[query], score);
#ifndef KITH_COMPILING_FOR_GPU
          if (!bounds.bounds_above) {
            key = list.largest_key(batch, query, score, rank);
          }
#endif
          cut = ::fmaxf(cut, bounds.cut(terms[query], key));
        }
        team.team_barrier();
        if (team.team_rank() == 0) {
          lists.cuts[query] = cut;
          lists.counts[query] = 0;
        }
        if (alive && groups == 0) {
          list.keep_above(cut, lists.counts + query);
        }
      });
}

} // namespace kith
