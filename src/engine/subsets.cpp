// A restriction that leaves few references: those are copied out, and searched without one.

#include "base/narrow.hpp"
#include "engine/memory_plan.hpp"
#include "engine/shard_search.hpp"
#include "metrics/check_values.hpp"
#include "query/finish.hpp"

#include <algorithm>
#include <numeric>

namespace kith {
namespace {

/// Queries that see the same references.
struct Part {
  Range queries; ///< In their order by group.
  Range places;  ///< In Eligibility::order.
};

/// Sorts the numbers of the queries by group, into `order`.
std::vector<Part> parts_of(ExecutionSpace const& space, Eligibility const& eligibility,
                           std::int64_t references, std::vector<std::int64_t>& order) {
  std::iota(order.begin(), order.end(), 0);
  auto const count = narrow<std::int64_t>(order.size());
  std::vector<Part> parts;
  if (eligibility.rule != Groups::own) {
    return {{{0, count}, {0, eligibility.order_size}}};
  }
  std::vector<std::int64_t> const ids = fetch(space, eligibility.query_groups, count);
  auto const before = [group = ids.data()](auto a, auto b) { return group[a] < group[b]; };
  std::stable_sort(order.begin(), order.end(), before);
  for (auto first = order.begin(); first != order.end();) {
    auto const last = std::upper_bound(first, order.end(), *first, before);
    parts.push_back({{first - order.begin(), last - first}, {*first, 0}});
    first = last;
  }
  Vector<Part> const found = upload(space, "Kith::Subsets::parts", parts);
  Kokkos::parallel_for(
      "Kith::Subsets::spans", range(space, narrow<std::int64_t>(parts.size())),
      KOKKOS_LAMBDA(std::int64_t i) {
        auto const span = eligibility.span(found[i].places.first, references);
        found[i].places = {span.first, span.second - span.first};
      });
  return fetch(space, found.data(), narrow<std::int64_t>(parts.size()));
}

/// A subset's search gets half the working memory, and its copy most of the rest.
Context for_subset(Context const& context, Planner& planner, Statistics& statistics) {
  Context inner = context.counting_in(statistics);
  inner.planner = &planner;
  inner.working_memory = context.working_memory / 2;
  inner.spare_bytes = 0;
  return inner;
}

} // namespace

ShardSearch::Subset::Subset(Context const& context, Shard const& whole,
                            std::int64_t const* its_rows, Shape shape)
    : planner(context.planner->without_history()), rows(its_rows),
      index_offset(whole.index_offset()) {
  Points const& all = whole.references();
  OwnedPoints const copy(context.space, "Kith::Subsets::references", all.type, shape.references,
                         all.columns);
  gather_rows(context.space, all, rows, copy);
  Options options = planner.options();
  options.index_offset = 0;
  options.borrow = true;
  shard.emplace(context.space, copy.points, options, copy.storage);
  shard->assume_checked();
  shape.fraction = 1;
  Statistics uncounted;
  method = prepare_for(for_subset(context, planner, uncounted), *shard, shape);
}

NeighbourLists ShardSearch::Subset::search(Context const& context, Queries const& queries,
                                           std::int64_t length) {
  auto lists =
      uninitialised<NeighbourLists>(context.space, "Kith::Subsets::lists", queries.count(), length);
  Statistics uncounted;
  shard->search(for_subset(context, planner, uncounted), method, queries, {}, Destination(lists));
  renumber(context.space, lists.data(), queries.count() * length, rows, index_offset);
  return lists;
}

bool ShardSearch::search_subsets(Context const& context, Queries queries,
                                 Destination const& destination) {
  ExecutionSpace const& space = context.space;
  Points const& references = shard_.references();
  Eligibility const eligibility = eligible_.for_queries(queries.groups);
  std::vector<std::int64_t> order(narrow<std::size_t>(queries.count()));
  std::vector<Part> const parts = parts_of(space, eligibility, references.rows, order);

  std::int64_t const query_bytes = point_bytes(queries.points.type, queries.points.columns);
  std::int64_t const room = context.room_for_copies() + context.working_memory / 8 * 3 -
                            (queries.points.on_device ? 0 : queries.count() * query_bytes);
  auto const fits = [&](Part const& part) {
    return part.places.count * point_bytes(references.type, references.columns) +
               context.planner->built_bytes(part.places.count) +
               part.queries.count * (query_bytes + list_bytes(destination.length)) <=
           room;
  };
  if (!std::all_of(parts.begin(), parts.end(), fits) ||
      (context.working_memory > 0 &&
       context.working_memory / 2 < least_working_memory(references.columns, destination.length))) {
    return false;
  }

  Workspace staging("Kith::Subsets::queries");
  queries.points = stage(space, queries.points, staging);
  Shape shape = shape_;
  if (eligibility.rule != Groups::own) {
    shape.references = eligibility.order_size;
    if (!allowed_) {
      allowed_ = std::make_unique<Subset>(context, shard_, eligibility.order, shape);
    }
    finish(space, queries, allowed_->search(context, queries, destination.length), destination);
  } else {
    // Once the queries are gathered, an error could not name the right one.
    check_values(space, queries.points, context.planner->definition(), Role::query, queries.first);
    Vector<std::int64_t> const numbers = upload(space, "Kith::Subsets::order", order);
    Vector<std::int64_t> const all_rows =
        indices_of(space, {0}, eligibility.order == nullptr ? references.rows : 0);
    std::int64_t const* const rows =
        eligibility.order != nullptr ? eligibility.order : all_rows.data();
    for (Part const& part : parts) {
      std::int64_t const* const own = numbers.data() + part.queries.first;
      shape.references = part.places.count;
      shape.queries = part.queries.count;
      OwnedQueries const gathered = gather(space, queries, own, part.queries.count);
      Subset subset(context, shard_, rows + part.places.first, shape);
      finish(space, queries, subset.search(context, gathered.view, destination.length), destination,
             own);
    }
  }
  context.statistics->subset += queries.count();
  return true;
}

} // namespace kith
