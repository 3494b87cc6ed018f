#include "scan/tighten.hpp"

#include "scan/candidate_list.hpp"

namespace kith {
namespace {

struct TightenByScores {
  struct Shared {};

  RefineTask batch;
  std::int64_t rank;

  template <class AnyTeam>
  KOKKOS_FUNCTION void operator()(AnyTeam const& team, Shared& /*shared*/) const {
    int const query = team.league_rank();
    if (batch.thresholds.is_gap(query)) {
      return;
    }
    CandidateList<AnyTeam> const list(team, batch, query);
    float score_threshold = list.score_at(rank, rank / 32);
    if (score_threshold > list.score_threshold) {
      QueryTerms const terms = batch.terms[query];
      score_threshold =
          batch.bounds.score_threshold(terms, batch.bounds.upper_key(terms, score_threshold));
    }
    list.raise_score_threshold(batch, query, score_threshold);
  }
};

} // namespace

void tighten(ExecutionSpace const& space, RefineTask const& batch, std::int64_t rank, int team_size,
             Workspace& workspace) {
  char const* const label = "Kith::Scan::tighten";
  if (!batch.bounds.bounds_above) {
    tighten_by_keys(space, batch, rank, team_size, workspace);
  } else if (team_size == small_team) {
    launch_teams<SmallTeam>(label, space, TightenByScores{batch, rank}, batch.queries.count,
                            team_size);
  } else {
    launch_teams<Team>(label, space, TightenByScores{batch, rank}, batch.queries.count, team_size);
  }
}

} // namespace kith
