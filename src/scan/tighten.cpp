#include "scan/tighten.hpp"

#include "base/narrow.hpp"
#include "scan/candidate_list.hpp"

namespace kith {

void tighten(ExecutionSpace const& space, RefineTask const& batch, std::int64_t rank, int team_size,
             Workspace& workspace) {
  if (!batch.bounds.bounds_above) {
    tighten_by_keys(space, batch, rank, team_size, workspace);
    return;
  }
  Kokkos::parallel_for(
      "Kith::Scan::tighten", light(TeamPolicy(space, narrow<int>(batch.queries.count), team_size)),
      KOKKOS_LAMBDA(Team const& team) {
        int const query = team.league_rank();
        CandidateList const list(team, batch, query);
        float score_threshold = list.score_at(rank, rank / 32);
        if (score_threshold > list.score_threshold) {
          QueryTerms const terms = batch.terms[query];
          score_threshold =
              batch.bounds.score_threshold(terms, batch.bounds.upper_key(terms, score_threshold));
        }
        list.raise_score_threshold(batch, query, score_threshold);
      });
}

} // namespace kith
