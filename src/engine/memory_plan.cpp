#include "engine/memory_plan.hpp"

#include "base/units.hpp"
#include "filters/filter_task.hpp"
#include "query/within.hpp"
#include "scan/costs.hpp"
#include "tree/costs.hpp"
#include "tree/lanes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kith {
namespace {

/// A query's group id, threshold and own index.
constexpr std::int64_t query_terms_bytes = 24;
/// An address, its copy in a sort, and its row; and a position or a count of regions.
constexpr std::int64_t routing_bytes = 21 + 4 * tree::most_axes;

// The first chunk is read while nothing is searched, so a chunk is no larger than it needs to be
// to outweigh what each costs anyway: its preparation, and some work on every query of the batch.
constexpr std::int64_t ample_chunk_bytes = 64 << 20;
constexpr std::int64_t ample_chunk_rows_per_query = 8;
/// Ranks hear of a fault or a request to stop only between chunks.
constexpr double chunk_seconds = 2.5;

/// Any budget that is accepted has room for a list within a radius of this length.
constexpr std::int64_t usual_longest_list = 1024;
constexpr std::int64_t longest_list_foreseen = 1 << 20;
constexpr std::int64_t ample_room = 1 << 24;

/// A region may get this much more than its equal part. More is six standard deviations off.
std::int64_t with_excess(std::int64_t rows, int ranks) {
  double const sampled = static_cast<double>(region_sample_size(ranks)) / ranks;
  return std::llround(static_cast<double>(rows) * (1 + 6 / std::sqrt(sampled)));
}

std::int64_t bytes_in(std::size_t limit) {
  return static_cast<std::int64_t>(std::min<std::size_t>(limit, INT64_MAX / 8));
}

} // namespace

std::int64_t region_sample_size(int ranks) {
  return std::clamp(1 << 18, 64 * ranks, 4096 * ranks);
}

RegionLimits::RegionLimits(std::int64_t piece, int ranks)
    : local(with_excess(piece + piece / 8, ranks)), forwarded(piece / 6 + 1) {}

MemoryPlan::MemoryPlan(Planner const& planner, Problem const& problem)
    : planner_(planner), machine_(planner.machine()), problem_(problem),
      working_limit_(bytes_in(planner.options().working_memory)),
      limit_(bytes_in(planner.options().memory)),
      in_place_(machine_.ranks == 1 && limit_ == 0 && problem.references_held &&
                !problem.queries_in_source && problem.receiver == nullptr) {
  if (!in_place_ || problem.shape.kind == Kind::within) {
    Problem::FreeMemory const all =
        problem.free
            ? *problem.free
            : Problem::FreeMemory{machine_.free_on_device() / machine_.device_ranks,
                                  in_place_ ? 0 : machine_.free_on_host() / machine_.node_ranks};
    // A fifth is left to the drivers, MPI and whatever else runs here.
    free_ = {all.device / 5 * 4, all.host / 5 * 4};
  }
  if (!in_place_) {
    std::int64_t const held =
        problem.references_held && limit_ > 0
            ? problem.shape.references * point_bytes(planner.type(), problem.shape.dimension)
            : 0;
    budget_ = limit_ > 0 ? std::min(limit_, free_.device + held) : free_.device;
    holding_ = choose_holding();
  }
  check();
}

Holding MemoryPlan::choose_holding() const {
  // References that barely fit would leave room only for tiny batches.
  auto const fits = [&](Holding holding) { return least_bytes(holding) <= budget_ / 8 * 7; };
  if (machine_.ranks > 1 && problem_.shape.queries > 0 &&
      planner_.may_use_tree(problem_.shape.references) && fits(Holding::regions) &&
      (working_limit_ == 0 || 4 * batch_bytes(Holding::regions, 1) <= working_limit_) &&
      problem_.exchange.regions.value_or(planner_.regions_pay(problem_))) {
    return Holding::regions;
  }
  bool const streams = problem_.references_in_source && !fits(Holding::resident) &&
                       least_bytes(Holding::streamed) < least_bytes(Holding::resident);
  return streams ? Holding::streamed : Holding::resident;
}

void MemoryPlan::check() const {
  std::int64_t const working =
      std::max(least_working_bytes(), in_place_ ? 0 : 4 * batch_bytes(holding_, 1));
  if (working_limit_ > 0 && working_limit_ < working) {
    throw Error(fmt::format("{} bytes of working memory are too few: this search needs {}.",
                            working_limit_, working));
  }
  if (in_place_ || least_bytes(holding_) <= budget_) {
    return;
  }
  std::int64_t needed = least_bytes(holding_);
  std::string lists;
  if (problem_.longest_list > 0) {
    lists = fmt::format(", since a query has {} neighbours", problem_.longest_list);
  } else if (least_room() > 0) { // The figure must work whatever the radius turns out to hold.
    std::int64_t const longest = std::min(problem_.references, longest_list_foreseen);
    needed += (std::max(longest, least_room()) - least_room()) * bytes_within();
    lists = fmt::format(", if a query may have {} neighbours", longest);
  }
  char const* const advice = problem_.shape.is_nearest() ? "Lower k" : "Use a smaller radius";
  throw Error(fmt::format(
      "out of memory: this search needs at least {} on each rank{}, but {}.", size_text(needed),
      lists,
      budget_ == limit_ ? fmt::format("the memory option allows {}. Raise it", size_text(budget_))
                        : fmt::format("only {} is free. {}", size_text(budget_), advice)));
}

std::int64_t MemoryPlan::reference_bytes(Holding holding, std::int64_t rows) const {
  std::int64_t const point = point_bytes(planner_.type(), problem_.shape.dimension);
  std::int64_t const fixed = problem_.receiver != nullptr ? problem_.receiver->fixed_bytes : 0;
  std::int64_t const restriction = problem_.restricted ? EligibleRows::bytes_per_row : 0;
  std::int64_t const wrapped = rows * problem_.cell_bytes;
  // What is on the device already is not among what is free, but it counts towards a limit.
  if (limit_ == 0 &&
      (holding == Holding::regions ? problem_.divided
                                   : holding == Holding::resident && problem_.references_held)) {
    return fixed + wrapped;
  }
  if (holding == Holding::regions) {
    rows = with_excess(rows, machine_.ranks);
    // The slice, what is sent of it, the region, and the copies of those two on the host. The
    // addresses are gone by the time that the tree is built, which takes more.
    std::int64_t const copies = machine_.staged ? 5 : 3;
    return fixed + rows * (copies * point + 16 + 3 * restriction) +
           planner_.built_bytes(rows, problem_.restricted);
  }
  std::int64_t const copies = holding == Holding::resident ? 1 : machine_.gpu ? 3 : 2;
  return fixed + wrapped + rows * (copies * point + restriction) +
         planner_.built_bytes(rows, problem_.restricted);
}

std::int64_t MemoryPlan::piece_of(std::int64_t queries) const {
  return std::min(
      queries, static_cast<std::int64_t>(problem_.largest_part * static_cast<double>(queries)) + 1);
}

std::int64_t MemoryPlan::batch_bytes(Holding holding, std::int64_t queries) const {
  Shape const& shape = problem_.shape;
  std::int64_t const ranks = machine_.ranks;
  std::int64_t const piece = piece_of(queries);
  std::int64_t const query = point_bytes(problem_.query_type, shape.dimension) + query_terms_bytes;
  // A radius search has counts and offsets in the place of lists, and its items have their room.
  std::int64_t const length = shape.is_nearest() ? shape.k : 4;
  std::int64_t const list = list_bytes(length);
  std::int64_t bytes = piece * query;
  if (Receiver const* const receiver = problem_.receiver) {
    bytes += piece * (list + receiver->bytes_per_query + length * receiver->bytes_per_neighbour);
  }
  if (holding == Holding::regions) {
    RegionLimits const limits(piece, machine_.ranks);
    std::int64_t const copies = machine_.staged ? 4 : 2; // By sender and receiver.
    return bytes + (limits.local + ranks) * (routing_bytes + copies * query + list) +
           (limits.forwarded + ranks) * (routing_bytes + copies * (query + list));
  }
  if (holding == Holding::streamed) { // The best so far, a chunk's best, and their merge.
    bytes += queries * (3 * list + query_terms_bytes);
  }
  if (ranks > 1) {
    std::int64_t const gathered = (queries + ranks) * (query + list);
    std::int64_t const merged = ((ranks + 1) * (queries / ranks + 2) + piece) * list;
    bytes += (machine_.staged ? 2 : 1) * (gathered + merged) + gathered / parts_again;
  }
  return bytes;
}

std::int64_t MemoryPlan::least_working_bytes() const {
  return least_working_memory(problem_.shape.dimension,
                              problem_.shape.is_nearest() ? problem_.shape.k : 0);
}

/// A neighbour is also held in messages, and by the receiver.
std::int64_t MemoryPlan::bytes_within() const {
  return 2 * bytes_per_neighbour + problem_.receiver->bytes_per_neighbour;
}

std::int64_t MemoryPlan::least_room() const {
  return problem_.shape.kind == Kind::within && problem_.receiver != nullptr
             ? std::max({problem_.longest_list, std::min(problem_.references, usual_longest_list),
                         std::int64_t{1}})
             : 0;
}

std::int64_t MemoryPlan::least_bytes(Holding holding) const {
  std::int64_t const slice = problem_.shape.references;
  return reference_bytes(holding, holding == Holding::streamed
                                      ? std::min<std::int64_t>(slice, tile_rows)
                                      : slice) +
         batch_bytes(holding, 1) + least_working_bytes() +
         (least_room() > 0 ? least_room() * bytes_within() : 0);
}

std::int64_t MemoryPlan::chunk_for(Plan const& plan, Method const& method,
                                   std::int64_t spare) const {
  std::int64_t const least = std::clamp<std::int64_t>(plan.slice, 1, tile_rows);
  std::int64_t const bytes = std::min(reference_bytes(holding_, least) + spare, free_.host / 2);
  std::int64_t const ample =
      std::max(ample_chunk_rows_per_query * plan.batch,
               ample_chunk_bytes / point_bytes(planner_.type(), problem_.shape.dimension));
  Shape shape = problem_.shape;
  shape.queries = plan.batch;
  auto const seconds = [&](std::int64_t rows) {
    shape.references = rows;
    return machine_.seconds(method.algorithm == Algorithm::tree
                                ? tree::search_cost(machine_, shape, planner_.options().metric)
                                : scan_cost(machine_, shape, method.filter, planner_.definition()));
  };
  // What a chunk costs however small it is, is no reason to make it smaller.
  double const most_seconds = std::max(chunk_seconds, 4 * seconds(least));
  return greatest(least, std::min(plan.slice, ample), [&](std::int64_t rows) {
    return reference_bytes(holding_, rows) <= bytes && seconds(rows) <= most_seconds;
  });
}

Plan MemoryPlan::divide(Method const& method) const {
  Plan plan;
  plan.holding = holding_;
  plan.ranks = machine_.ranks;
  plan.staged = machine_.staged;
  plan.slice = problem_.shape.references;
  plan.budget = budget_;
  std::int64_t most = std::max<std::int64_t>(problem_.shape.queries, 1);
  most = problem_.exchange.batch > 0 ? std::min(most, problem_.exchange.batch) : most;
  if (problem_.shape.kind == Kind::within && problem_.receiver == nullptr) {
    // Among ranks, lists are held again while they travel.
    plan.room = std::max<std::int64_t>(
        free_.device / bytes_per_neighbour / (machine_.ranks > 1 ? 2 : 1), 1);
  }
  if (in_place_) {
    plan.batch = plan.piece = most;
    plan.working_bytes = working_limit_;
    return plan;
  }

  // Of what is spare, lists within a radius take up to a half, batches up to half the rest, chunks
  // up to half of that, and the working memory what is left.
  std::int64_t spare = budget_ - least_bytes(holding_);
  if (least_room() > 0) {
    std::int64_t const more = std::min(std::min(spare, free_.host) / 2 / bytes_within(),
                                       std::max(ample_room, problem_.references));
    plan.room = least_room() + more;
    plan.batch_bytes = plan.room * bytes_within();
    spare -= more * bytes_within();
  }
  // Beyond this a scan gains nothing, and even a pass over streamed references takes longer to
  // search than to read. A tree goes on gaining, and needs little working memory.
  bool const by_tree = holding_ == Holding::resident && method.algorithm == Algorithm::tree;
  std::int64_t ample = machine_.gpu ? (holding_ == Holding::streamed ? 1 << 20 : 1 << 18) : 1 << 16;
  if (holding_ == Holding::regions) {
    ample = std::int64_t{machine_.ranks} << 24U;
  } else if (method.algorithm == Algorithm::tree) {
    // If the references are streamed, each batch builds their trees again.
    ample = machine_.ranks == 1 ? 1 << 24 : 1 << 21;
  }
  std::int64_t const least = batch_bytes(holding_, 1);
  std::int64_t const for_batch =
      std::min({least + (by_tree ? spare / 8 * 7 : spare / 2), free_.host / 2,
                working_limit_ > 0 ? working_limit_ / 4 : INT64_MAX});
  plan.batch = greatest(1, std::min(most, ample), [&](std::int64_t queries) {
    return batch_bytes(holding_, queries) <= for_batch;
  });
  plan.piece = piece_of(plan.batch);
  plan.batch_bytes += batch_bytes(holding_, plan.batch);
  spare -= batch_bytes(holding_, plan.batch) - least;
  if (holding_ == Holding::streamed) {
    plan.chunk = chunk_for(plan, method, spare / 2);
  }
  plan.reference_bytes = reference_bytes(holding_, plan.chunk > 0 ? plan.chunk : plan.slice);
  std::int64_t const wanted = working_limit_ > 0 ? working_limit_ : ample_working_memory;
  plan.working_bytes = std::min(budget_ - plan.reference_bytes - plan.batch_bytes,
                                std::max(wanted, least_working_bytes()));
  return plan;
}

} // namespace kith
