// The k nearest in a cell are the start of a list within a radius that is large enough.

#include "base/narrow.hpp"
#include "engine/cells/image_search.hpp"
#include "query/finish.hpp"

#include <algorithm>

namespace kith {
namespace {

/// A threshold that finds too few grows by this factor, and so the radius by its root.
constexpr double growth = 2;
/// Marks a query whose list is complete.
constexpr double settled = -1;

/// The greatest true key, or key of another image, that a key between wrapped points may stand for.
KOKKOS_INLINE_FUNCTION double widened(Lattice const& lattice, Position const& at, double key) {
  double const distance = ::sqrt(key);
  double const reach = distance + 2 * lattice.margin(at, distance);
  return reach * reach;
}

/// The key within which a point has about this many of its own images, along the shortest vector,
/// in the plane of two, or in space.
KOKKOS_INLINE_FUNCTION double key_holding(Lattice const& lattice, double images) {
  Position const unit_balls{2, 3.14, 4.19};
  double radius = HUGE_VAL;
  for (int i = 0; i < lattice.dimensions; ++i) {
    images *= lattice.lengths[i];
    radius = ::fmin(radius, ::pow(images / unit_balls[i], 1.0 / (i + 1)));
  }
  return radius * radius;
}

/// How far each query is searched next, and how many neighbours it must find.
struct Reaches {
  Vector<double> thresholds;
  Vector<std::int64_t> wanted;
};

/// From the nearest references of each wrapped query, which also tell if it has fewer than k.
void start_reaches(ExecutionSpace const& space, Cells::View cells, Queries const& queries,
                   NeighbourLists const& wrapped, std::int64_t k, Reaches const& reaches) {
  auto const length = narrow<std::int64_t>(wrapped.extent(1));
  Kokkos::parallel_for(
      "Kith::Cells::start_reaches", range(space, queries.count()), KOKKOS_LAMBDA(std::int64_t i) {
        Lattice const& lattice = cells.of(queries.groups, i);
        std::int64_t const padding = Neighbour::padding().index;
        std::int64_t const found =
            partition_point(length, [&](std::int64_t j) { return wrapped(i, j).index != padding; });
        bool const endless = found > 0 && lattice.dimensions > 0 && !cells.only_nearest;
        double threshold = found > 0 ? wrapped(i, found - 1).key : 0;
        threshold = widened(lattice, position_of(queries.points, i), threshold);
        if (endless) {
          double const guess =
              key_holding(lattice, 1.3 * static_cast<double>(k) / static_cast<double>(found));
          threshold = found < k ? guess : ::fmin(threshold, guess);
        }
        reaches.wanted[i] = endless ? k : found;
        reaches.thresholds[i] =
            queries.thresholds != nullptr ? ::fmin(threshold, queries.thresholds[i]) : threshold;
      });
}

/// Keeps the lists of the queries that `rows` names, or lets their thresholds grow.
void settle(ExecutionSpace const& space, ImageLists const& found, std::int64_t const* rows,
            double const* limits, Reaches const& reaches, NeighbourLists const& lists) {
  auto const k = narrow<std::int64_t>(lists.extent(1));
  Kokkos::parallel_for(
      "Kith::Cells::settle", range(space, narrow<std::int64_t>(found.starts.size())),
      KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const query = rows[i];
        double const limit = limits != nullptr ? limits[query] : HUGE_VAL;
        double& threshold = reaches.thresholds[query];
        if (found.counts[i] < reaches.wanted[query] && threshold < limit) {
          threshold = ::fmin(growth * threshold + DBL_MIN, limit);
          return;
        }
        threshold = settled;
        for (std::int64_t j = 0; j < k; ++j) {
          lists(query, j) =
              j < found.counts[i] ? found.items[found.starts[i] + j] : Neighbour::padding();
        }
      });
  space.fence();
}

/// Lists the queries that are not settled, and returns their number.
std::int64_t list_unsettled(ExecutionSpace const& space, Vector<double> const& thresholds,
                            Vector<std::int64_t> const& rows) {
  std::int64_t count = 0;
  Kokkos::parallel_scan(
      "Kith::Cells::list_unsettled", range(space, narrow<std::int64_t>(thresholds.size())),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & next, bool last_pass) {
        if (thresholds[i] != settled) {
          if (last_pass) {
            rows[next] = i;
          }
          ++next;
        }
      },
      count);
  return count;
}

/// Any image's full list bounds the last key of its query.
void lower_thresholds(ExecutionSpace const& space, Cells::View cells, Queries const& queries,
                      std::int64_t const* offsets, NeighbourLists const& lists,
                      Vector<double> const& thresholds) {
  auto const last = narrow<std::int64_t>(lists.extent(1)) - 1;
  Kokkos::parallel_for(
      "Kith::Cells::tighten", range(space, queries.count()), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const first = QueryImages::start(offsets, i);
        std::int64_t const end = QueryImages::start(offsets, i + 1);
        double least = HUGE_VAL;
        for (std::int64_t image = first; image < end; ++image) {
          least = ::fmin(least, lists(image, last).key);
        }
        least = widened(cells.of(queries.groups, i), position_of(queries.points, i), least);
        for (std::int64_t image = first; image < end; ++image) {
          thresholds[image] = ::fmin(thresholds[image], least);
        }
      });
  space.fence();
}

} // namespace

NeighbourLists ImageSearch::nearest_wrapped(Context const& context, QueryImages const& images,
                                            std::int64_t length) {
  constexpr double images_each = 4; // This search, and the radius search that follows.
  Context const inner = context.counting_in(images_searched_);
  auto lists = uninitialised<NeighbourLists>(context.space, "Kith::Cells::wrapped_lists",
                                             images.images.view.count(), length);
  open_search(inner, images_each).nearest(inner, images.images.view, Destination(lists));
  return lists;
}

void ImageSearch::tighten(Context const& context, Queries const& queries,
                          std::int64_t const* offsets, QueryImages const& images,
                          std::int64_t length) {
  lower_thresholds(context.space, context.cells->view(), queries, offsets,
                   nearest_wrapped(context, images, length), images.thresholds);
}

void ImageSearch::find_nearest(Context const& context, Queries const& queries,
                               NeighbourLists const& lists) {
  ExecutionSpace const& space = context.space;
  std::int64_t const count = queries.count();
  auto const k = narrow<std::int64_t>(lists.extent(1));
  Reaches const reaches{uninitialised<Vector<double>>(space, "Kith::Cells::reaches", count),
                        uninitialised<Vector<std::int64_t>>(space, "Kith::Cells::wanted", count)};
  Queries open{queries.points, queries.first, queries.groups};
  start_reaches(space, context.cells->view(), queries,
                nearest_wrapped(
                    context, QueryImages(context, open, count_images(context, open).data(), count),
                    std::clamp<std::int64_t>(restricted_.rows, 1, k)),
                k, reaches);

  open.thresholds = reaches.thresholds.data();
  auto const rows = uninitialised<Vector<std::int64_t>>(space, "Kith::Cells::unsettled", count);
  while (std::int64_t const left = list_unsettled(space, reaches.thresholds, rows)) {
    find(context, gather(space, open, rows.data(), left).view, k,
         [&](Range run, ImageLists const& found) {
           settle(space, found, rows.data() + run.first, queries.thresholds, reaches, lists);
         });
  }
}

void ImageSearch::nearest(Context const& context, Queries const& queries,
                          Destination const& destination) {
  Queries const all = staged(context, queries);
  std::int64_t const each = 2 * list_bytes(destination.length) + 2 * QueryImages::bytes_each;
  std::int64_t const size = working_memory(context.working_memory) / 8 / each + 1;
  for (std::int64_t first = 0; first < all.count(); first += size) {
    Queries const part = all.slice({first, std::min(size, all.count() - first)});
    auto const lists = uninitialised<NeighbourLists>(context.space, "Kith::Cells::lists",
                                                     part.count(), destination.length);
    find_nearest(context, part, lists);
    finish(context.space, part, lists, destination.from(first));
  }
  count(context, queries);
}

} // namespace kith
