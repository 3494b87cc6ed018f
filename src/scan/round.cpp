#include "scan/round.hpp"

#include "base/narrow.hpp"
#include "scan/tighten.hpp"

#include <algorithm>

namespace kith {
namespace {

/// Covers the gaps between a round's pieces of workspace.
constexpr std::int64_t alignment_bytes = 12 * Workspace::alignment;

/// Leaves the last stage's candidates in the lists. `call` has all but the tiles to take.
void scan(Search const& search, RefineTask batch, Schedule const& schedule, FilterRow const& filter,
          FilterCall call) {
  auto const run_stage = [&](int first_tile, Stage const& stage, int least_groups) {
    call.task.first_tile = first_tile;
    call.task.tile_count = stage.end_tile - first_tile;
    call.task.groups = least_groups;
    Kokkos::Profiling::pushRegion(least_groups > 0 ? "Kith::Scan::sample" : "Kith::Scan::filter");
    batch.groups = filter.run(call);
    Kokkos::Profiling::popRegion();
    if (&stage != &schedule.stages.back()) {
      tighten(search.space, batch, stage.rank, schedule.tighten_team_size, *search.workspace);
    }
  };
  if (schedule.groups > 0) {
    run_stage(0, schedule.sample, schedule.groups);
  }
  int scanned = 0;
  for (Stage const& stage : schedule.stages) {
    run_stage(scanned, stage, 0);
    scanned = stage.end_tile;
  }
}

} // namespace

bool run_filtered_round(Search const& search, Selection const& selection,
                        PreparedReferences const& prepared, Filter filter, Caution caution,
                        Unproved const& unproved) {
  FilterRow const& row = filter_row(filter);
  Shape shape = search.shape(selection.count);
  shape.references = prepared.scramble.size();
  Schedule const schedule = plan_scan(
      shape, caution, ScanCosts(search.machine, shape, filter, search.references.definition),
      prepared.format.can_sample() && !search.eligibility.restricts());
  std::int64_t const scratch_bytes =
      row.scratch_bytes(shape.queries, shape.references,
                        search.working_memory > 0 ? search.working_memory / 4 : INT64_MAX);
  std::int64_t const query_bytes = PreparedQueries::bytes(prepared.dimension, prepared.format);
  std::int64_t const fixed =
      scratch_bytes + PreparedQueries::padding * query_bytes + alignment_bytes;
  std::int64_t const each =
      WideRows::bytes(shape.dimension) + query_bytes +
      (schedule.capacity + 1) * std::int64_t{sizeof(Candidate)} +
      selector_bytes(search.destination,
                     std::max(schedule.refine_team_size, schedule.tighten_team_size));
  Workspace& workspace = *search.workspace;
  std::int64_t const size = batch_size(search.working_memory, Eighths::scan, workspace,
                                       std::min(shape.queries, schedule.most_queries), each, fixed);
  if (size == 0) {
    return false;
  }
  for (std::int64_t first = 0; first < shape.queries; first += size) {
    Selection const batch = selection.slice(first, std::min(size, shape.queries - first));
    workspace.reset(search.space, fixed + size * each);
    RefineTask task(KeyTask(search, batch, unproved.status), prepared, unproved);
    task.candidates = {workspace.take<Candidate>(batch.count * schedule.capacity),
                       workspace.take<std::uint32_t>(batch.count),
                       workspace.take<float>(batch.count), schedule.capacity};
    PreparedQueries const queries = prepare_queries(search.space, prepared, task.queries,
                                                    task.thresholds, task.candidates, workspace);
    task.terms = queries.terms;
    FilterTask products;
    products.queries = queries.codes;
    products.references = prepared.codes.data();
    products.depth = narrow<int>(prepared.format.depth(prepared.dimension));
    products.query_count = narrow<int>(queries.count);
    products.lists = task.candidates;
    scan(search, task, schedule, row,
         {search.space, products, prepared.bounds, workspace.take<char>(scratch_bytes),
          scratch_bytes});
    refine(search.space, task, schedule.refine_team_size, workspace);
  }
  return true;
}

} // namespace kith
