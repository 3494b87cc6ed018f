#include "analysis/pair_counts.hpp"

#include "base/narrow.hpp"
#include "metrics/check_values.hpp"
#include "tree/pairs.hpp"

namespace kith {
namespace {

/// A rank takes this many queries between pauses.
constexpr std::int64_t own_step = on_gpu ? 1 << 22 : 1 << 17;

void count_own(Trees const& trees, tree::PairCounter& counter, double reach) {
  Context const& context = trees.context;
  std::int64_t const parts =
      context.comm.reduced(divide_up(trees.tree.references.rows, own_step), Reduction::maximum);
  for (std::int64_t part = 0; part < parts; ++part) {
    context.work([&] { counter.add_own(part, parts); });
    context.pauses->pause(static_cast<double>(part + 1) / static_cast<double>(parts));
  }
  trees.cross_borders(reach, [&](Distributor&, regions::Route const&, Points const& arrived) {
    context.work([&] { counter.add(arrived); });
  });
}

void count_queries(Trees const& trees, tree::PairCounter& counter, QuerySet const& queries,
                   double reach) {
  Context const& context = trees.context;
  ExecutionSpace const& space = context.space;
  std::int64_t const steps =
      context.comm.reduced(divide_up(queries.mine.count, trees.piece), Reduction::maximum);
  for (std::int64_t step = 0; step < steps; ++step) {
    Range const rows = queries.mine.part(step, trees.piece);
    OwnedPoints batch;
    context.work([&] {
      if (queries.source != nullptr) {
        batch = SourceReader(*queries.source).read(space, rows, "Kith::Pairs::queries");
      } else {
        batch = {space, "Kith::Pairs::queries", queries.points.type, rows.count,
                 queries.points.columns};
        copy_to_device(space, queries.points.slice(rows.first, rows.count), batch.storage.data());
      }
      check_values(space, batch.points, context.planner->definition(), Role::query,
                   queries.number + rows.first);
      if (trees.region == nullptr) {
        counter.add(batch.points);
      }
    });
    trees.forward(batch.points, reach, -1,
                  [&](Distributor&, regions::Route const&, Points const& arrived) {
                    context.work([&] { counter.add(arrived); });
                  });
    context.pauses->pause(static_cast<double>(step + 1) / static_cast<double>(steps));
  }
}

/// `counts` has `stripes` copies of each, so that threads seldom add to the same.
void count_lists(ExecutionSpace const& space, NeighboursWithin<double> const& lists,
                 Definition definition, Vector<double> const& thresholds,
                 Vector<std::int64_t> const& counts, std::int64_t stripes) {
  auto const edges = narrow<std::int64_t>(thresholds.size());
  Kokkos::parallel_for(
      "Kith::Pairs::count_lists", range(space, narrow<std::int64_t>(lists.offsets.size()) - 1),
      KOKKOS_LAMBDA(std::int64_t query) {
        std::int64_t const end = lists.offsets[query + 1];
        std::int64_t edge = 0;
        for (std::int64_t at = lists.offsets[query]; at < end && edge < edges; ++edge) {
          // A threshold is the greatest key with its distance, so distances tell as keys would.
          double const reach =
              thresholds[edge] < 0 ? -1 : distance_of(definition, thresholds[edge]);
          std::int64_t const within = partition_point(
              end - at, [&](std::int64_t i) { return lists.distances[at + i] <= reach; });
          if (within > 0) {
            Kokkos::atomic_fetch_add(&counts[query % stripes * edges + edge], within);
          }
          at += within;
        }
      });
  space.fence();
}

} // namespace

std::vector<std::int64_t> pairs_by_trees(Trees const& trees, QuerySet const& queries,
                                         std::vector<double> const& thresholds) {
  std::optional<tree::PairCounter> counter;
  trees.context.work([&] { counter.emplace(trees.context.space, trees.tree, thresholds); });
  trees.context.pauses->begin({0, queries.total});
  queries.self ? count_own(trees, *counter, thresholds.back())
               : count_queries(trees, *counter, queries, thresholds.back());
  return counter->counts();
}

std::vector<std::int64_t> pairs_by_lists(Communicator const& comm, ExecutionSpace const& space,
                                         Answering const& answer, Request const& request,
                                         Metric metric, std::vector<double> const& thresholds) {
  auto const edges = narrow<std::int64_t>(thresholds.size());
  std::int64_t const stripes = divide_up(4096, edges);
  Vector<double> keys;
  Vector<std::int64_t> counts;
  comm.together([&] {
    keys = upload(space, "Kith::Pairs::thresholds", thresholds);
    counts = uninitialised<Vector<std::int64_t>>(space, "Kith::Pairs::counts", stripes * edges);
    Kokkos::deep_copy(space, counts, 0);
  });
  answer(request, {[&](Batch const& batch) {
           comm.together([&] {
             count_lists(space, std::get<NeighboursWithin<double>>(batch.result),
                         definition_of(metric), keys, counts, stripes);
           });
         }});
  std::vector<std::int64_t> sums(thresholds.size());
  comm.together([&] {
    std::vector<std::int64_t> const all = fetch(space, counts.data(), stripes * edges);
    for (std::size_t i = 0; i < all.size(); ++i) {
      sums[i % sums.size()] += all[i];
    }
  });
  return sums;
}

} // namespace kith
