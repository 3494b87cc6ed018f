#include "scan/tighten.hpp"

#include "core/narrow.hpp"
#include "scan/candidate_list.hpp"

namespace kith {

void tighten(ExecutionSpace const& space, RefineTask const& batch, std::int64_t rank, int team_size,
             Workspace& workspace) {
  if (!batch.bounds.bounds_above) {
    RefineTask by_keys = batch;
    by_keys.tightens = true;
    by_keys.destination.k = rank;
    refine(space, by_keys, team_size, workspace);
    return;
  }
  Kokkos::parallel_for(
      "Kith::Scan::tighten", light(TeamPolicy(space, narrow<int>(batch.queries.count), team_size)),
      KOKKOS_LAMBDA(Team const& team) {
        int const query = team.league_rank();
        CandidateList const list(team, batch, query);
        float cut = list.score_at(rank, rank / 32);
        if (cut > list.cut) {
          QueryTerms const terms = batch.terms[query];
          cut = batch.bounds.cut(terms, batch.bounds.upper_key(terms, cut));
        }
        list.raise_cut(batch, query, cut);
      });
}

} // namespace kith
