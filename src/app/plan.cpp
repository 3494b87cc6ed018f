#include "app/plan.hpp"

#include "app/units.hpp"
#include "base/narrow.hpp"
#include "distributed/buffer.hpp"
#include "distributed/regions/costs.hpp"
#include "engine/memory.hpp"
#include "engine/precision.hpp"
#include "tree/planner.hpp"

#include <fmt/core.h>

namespace kith::app {
namespace {

constexpr std::int64_t tile = 256; // The fewest references in a chunk.
// The first chunk is read while nothing is searched, so a chunk is no larger than it needs to be
// to outweigh what each costs anyway: its preparation, and some work on every query of the batch.
constexpr std::int64_t ample_chunk_bytes = 64 << 20;
constexpr std::int64_t ample_chunk_rows_per_query = 8;
// With this many queries a pass takes longer to search than to read; with more, a stop loses more.
constexpr std::int64_t most_streamed_batch = on_gpu ? 1 << 20 : 1 << 16;

// A neighbour within a radius is held in lists, in messages, in the result and twice as text.
constexpr std::int64_t bytes_within = 160;
constexpr std::int64_t ample_room = 1 << 24;

/// What the weakest rank has.
struct Means {
  std::int64_t device = 0;
  std::int64_t host = 0;
  std::int64_t working = 0; ///< As much as a shard can use.
  std::int64_t pairs = 0;   ///< Between checks.
};

Means find_means(Runtime const& runtime, std::int64_t dimension) {
  std::vector<std::int64_t> means;
  runtime.comm.together([&] {
    // A fifth is left to the drivers, MPI and whatever else runs here.
    means = {narrow<std::int64_t>(free_device_memory()) / 5 * 4 / runtime.device_ranks,
             narrow<std::int64_t>(free_host_memory()) / 5 * 4 / runtime.node_ranks,
             narrow<std::int64_t>(working_memory({})), pairs_between_checks(dimension)};
  });
  runtime.comm.reduce(means, Reduction::minimum);
  return {means[0], means[1], means[2], means[3]};
}

/// Where a rank has its references.
enum class Holding { resident, streamed, region };

/// The memory of one way to search.
struct Costs {
  Problem problem;
  Options options;
  BatchShape shape;
  Holding holding;
  std::int64_t restriction_bytes; ///< For each reference.

  bool streamed() const { return holding == Holding::streamed; }
  regions::Job job(std::int64_t share) const {
    return {options, problem.reference_type, share, shape};
  }

  std::int64_t references(std::int64_t rows) const {
    if (holding == Holding::region) {
      return problem.label_bytes + job(rows).reference_bytes(restriction_bytes > 0);
    }
    std::int64_t const copies = !streamed() ? 1 : on_gpu ? 3 : 2;
    return problem.label_bytes + rows * restriction_bytes +
           copies * rows * point_bytes(problem.reference_type, problem.dimension) +
           narrow<std::int64_t>(
               prepared_bytes(options, problem.reference_type, rows, problem.dimension));
  }

  std::int64_t batch(std::int64_t queries) const {
    // A radius search has counts and offsets in the place of lists.
    std::int64_t const list = list_bytes(problem.list_length > 0 ? problem.list_length : 4);
    // An index and a distance take no more than a neighbour, and their text four times as much.
    std::int64_t const results =
        runs_in(queries, shape.ranks) * (list + list_bytes(problem.values)) * (on_gpu ? 6 : 5);
    if (holding == Holding::region) {
      std::int64_t const piece = runs_in(queries, shape.ranks);
      return job(0).batch_bytes(piece) + results +
             piece * (point_bytes(shape.type, shape.dimension) + 24);
    }
    return shape.bytes(queries) + results + (streamed() ? 2 * queries * list : 0);
  }

  std::int64_t working() const {
    return narrow<std::int64_t>(least_working_memory(problem.dimension, problem.list_length));
  }

  std::int64_t least(std::int64_t share) const {
    return references(streamed() ? std::min(share, tile) : share) + batch(1) + working();
  }
};

} // namespace

Plan make_plan(Runtime const& runtime, Arguments const& arguments, Problem const& problem) {
  Communicator const& comm = runtime.comm;
  Plan plan;
  comm.together([&] {
    Options options{arguments.metric, arguments.filter};
    options.p = arguments.p.value_or(options.p);
    options.packed_bits = arguments.packed_bits;
    options.box = arguments.box;
    options.images = arguments.images;
    options.algorithm = arguments.algorithm;
    if (options.filter == Filter::automatic && problem.queries < queries_worth_preparing) {
      options.filter = Filter::none;
    }
    resolve(options, problem.query_type, problem.dimension);
    plan.options = resolve(options, problem.reference_type, problem.dimension);
  });
  comm.require_same({{"the filter", std::string(name_of(plan.options.filter))}});
  Means const means = find_means(runtime, problem.dimension);
  plan.budget = arguments.memory > 0 ? std::min(arguments.memory, means.device) : means.device;
  plan.share = runs_in(problem.references, comm.size());

  bool const several = comm.size() > 1;
  BatchShape shape{problem.query_type, problem.dimension, problem.list_length, comm.size(),
                   several && stages_messages(comm, arguments.gpu_aware_mpi)};
  std::int64_t const restriction_bytes =
      arguments.allow.empty() && arguments.groups_seen == Groups::all ? 0 : 17;
  Costs const streamed{problem, plan.options, shape, Holding::streamed, restriction_bytes};
  Costs const divided{problem, plan.options, shape, Holding::region, restriction_bytes};
  shape.overlap = several && problem.list_length >
                                 0; // Not when streaming: an exchange is nothing beside a pass.
  Costs const resident{problem, plan.options, shape, Holding::resident, restriction_bytes};

  // References that barely fit would leave room only for tiny batches.
  regions::Job const job = divided.job(plan.share);
  // What pays depends on a rank's threads.
  plan.regions = comm.all(job.is_possible() && divided.least(plan.share) <= plan.budget / 8 * 7 &&
                          arguments.regions.value_or(job.pays(problem.queries, false)));
  bool const streams = !plan.regions && resident.least(plan.share) > plan.budget / 8 * 7 &&
                       streamed.least(plan.share) < resident.least(plan.share);
  plan.alone = !several && !streams && problem.list_length > 0 &&
               tree::may_use_tree(plan.options, plan.share, problem.dimension);
  Costs const& costs = plan.regions ? divided : streams ? streamed : resident;
  std::int64_t spare = plan.budget - costs.least(plan.share);
  if (spare < 0) {
    throw SharedError(fmt::format(
        "this search needs at least {} on each rank, but {}.", size_text(costs.least(plan.share)),
        plan.budget == arguments.memory
            ? fmt::format("--memory is {}. Raise it", size_text(plan.budget))
            : fmt::format("only {} is free. Lower k", size_text(plan.budget))));
  }
  plan.shape = costs.shape;
  std::int64_t room_bytes = 0;
  if (arguments.command == Command::radius && !arguments.count_only) {
    // However large the batches are, one query's neighbours must fit.
    room_bytes = std::min(
        {spare / 2, means.host / 2, std::max(ample_room, problem.references) * bytes_within});
    plan.room = std::max<std::int64_t>(room_bytes / bytes_within, 1);
    spare -= room_bytes;
  }

  // Of what is spare, batches take up to a half, chunks up to half the rest, and the scan the rest.
  std::int64_t most = streams
                          ? most_streamed_batch
                          : largest_batch(plan.options, plan.share, problem.dimension, means.pairs);
  if (plan.regions || plan.alone) {
    most =
        comm.size() *
        comm.reduced(restriction_bytes > 0 ? most : largest_piece(plan.options, plan.share, shape),
                     Reduction::minimum);
  }
  most = std::min({most, problem.queries, arguments.batch > 0 ? arguments.batch : most});
  std::int64_t const for_batch = std::min(costs.batch(1) + spare / 2, means.host / 2);
  plan.batch = greatest(1, most, [&](auto queries) { return costs.batch(queries) <= for_batch; });
  plan.batch_bytes = costs.batch(plan.batch);
  if (streams) {
    std::int64_t const least = std::min(plan.share, tile);
    std::int64_t const left = spare - (plan.batch_bytes - costs.batch(1));
    std::int64_t const for_chunks = std::min(costs.references(least) + left / 2, means.host / 2);
    std::int64_t const ample =
        std::max(ample_chunk_rows_per_query * plan.batch,
                 ample_chunk_bytes / point_bytes(problem.reference_type, problem.dimension));
    most = std::min({plan.share, means.pairs / plan.batch, ample});
    plan.chunk =
        greatest(least, most, [&](auto rows) { return costs.references(rows) <= for_chunks; });
  }
  plan.batch_bytes += room_bytes;
  plan.reference_bytes = costs.references(streams ? plan.chunk : plan.share);
  plan.working_bytes = std::min(plan.budget - plan.reference_bytes - plan.batch_bytes,
                                std::max(means.working, costs.working()));
  return plan;
}

} // namespace kith::app
