#include "scan/tighten.hpp"

#include "core/narrow.hpp"

namespace kith {
namespace {

constexpr int most_halvings = 48;

/// One query's candidates, and the team that works on them.
struct List {
  Team const& team;
  Candidate* items;
  std::int64_t size;
  float wild_score; ///< Scores from here up say nothing about a key.

  KOKKOS_FUNCTION unsigned count_from(float least) const {
    unsigned total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, size),
        [&](std::int64_t i, unsigned& count) {
          count += items[i].score >= least && items[i].score < wild_score ? 1U : 0U;
        },
        total);
    return total;
  }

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

void tighten(ExecutionSpace const& space, Bounds const& bounds, PreparedQueries const& queries,
             CandidateLists const& lists, std::int64_t rank, int groups, int team_size) {
  Kokkos::parallel_for(
      "Kith::Scan::tighten", light(TeamPolicy(space, narrow<int>(queries.count), team_size)),
      KOKKOS_LAMBDA(Team const& team) {
        int const query = team.league_rank();
        std::int64_t const size = groups > 0 ? groups : std::int64_t{lists.counts[query]};
        List const list{team, lists.items + query * lists.capacity, size, bounds.wild_score()};
        float cut = size > lists.capacity ? HUGE_VALF : lists.cuts[query];
        bool const alive = cut < HUGE_VALF;
        float const score = alive && size >= rank ? list.score_at(rank, cut) : cut;
        if (score > cut) {
          QueryTerms const terms = queries.terms[query];
          cut = ::fmaxf(cut, bounds.cut(terms, bounds.upper_key(terms, score)));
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

void strike_ineligible(ExecutionSpace const& space, Eligibility const& eligibility,
                       Selection const& batch, Scramble const& scramble,
                       CandidateLists const& lists, int team_size) {
  Kokkos::parallel_for(
      "Kith::Scan::strike_ineligible",
      light(TeamPolicy(space, narrow<int>(batch.count), team_size)),
      KOKKOS_LAMBDA(Team const& team) {
        int const query = team.league_rank();
        std::int64_t const size = lists.counts[query];
        Candidate* const items = lists.items + query * lists.capacity;
        Kokkos::parallel_for(
            Kokkos::TeamThreadRange(team, size <= lists.capacity ? size : 0), [&](std::int64_t i) {
              if (!eligibility.admits(batch[query], scramble.row_at(items[i].position))) {
                items[i].score = -HUGE_VALF;
              }
            });
      });
}

} // namespace kith
