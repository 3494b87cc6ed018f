#include "scan/round.hpp"

#include "base/narrow.hpp"
#include "engine/memory.hpp"
#include "filters/filter.hpp"
#include "query/merge.hpp"
#include "scan/refine.hpp"
#include "scan/tighten.hpp"

#include <algorithm>

namespace kith {
namespace {

/// Covers the gaps between a round's pieces of workspace.
constexpr std::int64_t alignment_bytes = 12 * Workspace::alignment;
/// Merging more slices would take longer than it saves.
constexpr std::int64_t most_slices = 256;
/// Slices of fewer than k references pay only if their keys are much work.
constexpr std::int64_t most_short_slices = 16;
constexpr std::int64_t least_slice_values = 1 << 18;

/// The start of either kind of round: a task that gives each query of a batch its final list.
RefineTask begin_batch(Search const& search, Selection const& batch) {
  RefineTask task;
  task.references = search.references;
  task.queries = widen_rows(search.space, search.queries, batch, search.references.definition,
                            *search.workspace, &search.status->suspect);
  task.thresholds = {search.thresholds, batch};
  task.eligibility = search.eligibility;
  task.destination = search.destination;
  task.rows = batch;
  return task;
}

/// Leaves the last stage's candidates in the lists.
void scan(Search const& search, PreparedReferences const& references,
          PreparedQueries const& queries, RefineTask batch, Schedule const& schedule, Filter filter,
          FilterScratch const& scratch) {
  auto const run_stage = [&](int first_tile, Stage const& stage, int least_groups) {
    FilterTask const task{queries.codes,
                          references.codes.data(),
                          narrow<int>(references.format.depth(references.dimension)),
                          narrow<int>(queries.count),
                          first_tile,
                          stage.end_tile - first_tile,
                          least_groups,
                          batch.candidates};
    Kokkos::Profiling::pushRegion(least_groups > 0 ? "Kith::Scan::sample" : "Kith::Scan::filter");
    batch.groups = run_filter(search.space, filter, task, references.bounds, scratch);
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

void scatter(ExecutionSpace const& space, Neighbour const* from, Neighbour* to,
             Selection const& rows, std::int64_t k) {
  Kokkos::parallel_for(
      "Kith::Scan::scatter", range(space, rows.count * k),
      KOKKOS_LAMBDA(std::int64_t i) { to[rows[i / k] * k + i % k] = from[i]; });
}

} // namespace

bool run_filtered_round(Search const& search, Selection const& selection,
                        PreparedReferences const& prepared, Filter filter, Caution caution,
                        std::int64_t* unresolved) {
  Shape shape = search.shape(selection);
  shape.references = prepared.scramble.size();
  Schedule const schedule =
      plan_scan(shape, caution, prepared.format.encoding,
                prepared.format.can_sample() && !search.eligibility.restricts());
  std::int64_t const most_scratch = search.options.working_memory > 0
                                        ? narrow<std::int64_t>(search.options.working_memory / 4)
                                        : INT64_MAX;
  std::int64_t const scratch_bytes =
      filter_scratch_bytes(filter, shape.queries, shape.references, most_scratch);
  std::int64_t const query_bytes = PreparedQueries::bytes(prepared.dimension, prepared.format);
  std::int64_t const fixed =
      scratch_bytes + PreparedQueries::padding * query_bytes + alignment_bytes;
  std::int64_t const each =
      WideRows::bytes(shape.dimension) + query_bytes +
      (schedule.capacity + 1) * std::int64_t{sizeof(Candidate)} +
      refine_bytes(shape.k, std::max(schedule.refine_team_size, schedule.tighten_team_size));
  Workspace& workspace = *search.workspace;
  std::int64_t const size = batch_size(search.options, Share::scan, workspace,
                                       std::min(shape.queries, schedule.most_queries), each, fixed);
  if (size == 0) {
    return false;
  }
  for (std::int64_t first = 0; first < shape.queries; first += size) {
    Selection const batch = selection.slice(first, std::min(size, shape.queries - first));
    workspace.reset(search.space, fixed + size * each);
    RefineTask task = begin_batch(search, batch);
    task.scramble = prepared.scramble;
    task.copies = prepared.copies.view();
    task.bounds = prepared.bounds;
    task.unproved = unresolved;
    task.status = search.status;
    task.reaches = search.reaches;
    task.candidates = {workspace.take<Candidate>(batch.count * schedule.capacity),
                       workspace.take<std::uint32_t>(batch.count),
                       workspace.take<float>(batch.count), schedule.capacity};
    PreparedQueries const queries = prepare_queries(search.space, prepared, task.queries,
                                                    task.thresholds, task.candidates, workspace);
    task.terms = queries.terms;
    scan(search, prepared, queries, task, schedule, filter,
         {workspace.take<char>(scratch_bytes), scratch_bytes});
    refine(search.space, task, schedule.refine_team_size, workspace);
  }
  return true;
}

void run_unfiltered_round(Search const& search, Selection const& selection) {
  Shape const shape = search.shape(selection);
  Workspace& workspace = *search.workspace;
  int const team_size = team_size_for(shape.eligible());
  std::int64_t const list_bytes = shape.k * std::int64_t{sizeof(Neighbour)};
  auto const bytes_for = [&](std::int64_t slices) {
    return WideRows::bytes(shape.dimension) + slices * refine_bytes(shape.k, team_size) +
           (slices > 1 ? (slices + 1) * list_bytes : 0);
  };
  auto const size_for = [&](std::int64_t slices) {
    return batch_size(search.options, Share::scan, workspace, shape.queries, bytes_for(slices),
                      alignment_bytes);
  };
  // Few queries are divided further, by references, so that every thread has work.
  std::int64_t const teams = static_cast<std::int64_t>(search.space.concurrency()) / team_size;
  std::int64_t slices =
      std::min({divide_up(teams, shape.queries), most_slices,
                std::max(divide_up(shape.eligible(), 4 * std::max<std::int64_t>(shape.k, 256)),
                         std::min(shape.eligible() * shape.dimension / least_slice_values,
                                  most_short_slices))});
  if (slices < 1 || shape.k == 0 || size_for(slices) == 0) {
    slices = 1;
  }
  std::int64_t const size = std::max<std::int64_t>(size_for(slices), 1);

  for (std::int64_t first = 0; first < shape.queries; first += size) {
    Selection const batch = selection.slice(first, std::min(size, shape.queries - first));
    workspace.reset(search.space, alignment_bytes + size * bytes_for(slices));
    RefineTask task = begin_batch(search, batch);
    if (slices == 1) {
      refine(search.space, task, team_size, workspace);
      continue;
    }
    NeighbourLists const merged = workspace.take<Neighbour>(batch.count, shape.k);
    task.slices = slices;
    task.rows = {0, slices * batch.count};
    task.destination.lists = workspace.take<Neighbour>(task.rows.count * shape.k);
    refine(search.space, task, team_size, workspace);
    merge(search.space,
          PartialLists(task.destination.lists, narrow<std::size_t>(slices), merged.extent(0),
                       merged.extent(1)),
          merged);
    scatter(search.space, merged.data(), search.destination.lists, batch, shape.k);
  }
}

} // namespace kith
