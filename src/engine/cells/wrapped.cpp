#include "engine/cells/wrapped.hpp"

#include "metrics/check_values.hpp"

#include <fmt/core.h>

namespace kith {
namespace {

/// Images may lie farther out than points, and the margin allows for that.
constexpr double most_image_wraps = 4 * most_wraps;

/// The cells, in the reduced basis, by which a point is moved back: a block of them.
struct Block {
  Position first{};
  Position counts{1, 1, 1};

  KOKKOS_FORCEINLINE_FUNCTION double size() const { return counts[0] * counts[1] * counts[2]; }
};

/// The one that wraps a point.
KOKKOS_FORCEINLINE_FUNCTION Block own_cell(Lattice const& lattice, Position const& at) {
  Position const place = lattice.fractional(at);
  return {{::floor(place[0]), ::floor(place[1]), ::floor(place[2])}};
}

/// The distance to search for so that rounding hides no neighbour with a key up to the threshold.
KOKKOS_FORCEINLINE_FUNCTION double reach_of(Lattice const& lattice, Position const& at,
                                            double threshold) {
  double const radius = ::sqrt(::fmax(threshold, 0.0));
  return radius + lattice.margin(at, radius);
}

KOKKOS_FORCEINLINE_FUNCTION Block block_of(Cells::View const& cells, Queries const& queries,
                                           std::int64_t query, Position const& at) {
  Lattice const& lattice = cells.of(queries.groups, query);
  if (queries.thresholds == nullptr) {
    return own_cell(lattice, at);
  }
  double const reach = reach_of(lattice, at, queries.thresholds[query]);
  Position const place = lattice.fractional(at);
  Block block;
  for (int i = 0; i < lattice.dimensions; ++i) {
    double const reached = lattice.cells_reached(i, reach, cells.only_nearest);
    block.first[i] = ::floor(place[i] - reached);
    block.counts[i] = ::floor(place[i] + reached) - block.first[i] + 1;
  }
  return block;
}

KOKKOS_FORCEINLINE_FUNCTION void write_wrapped(Lattice const& lattice, Position const& at,
                                               Shift const& wrap, std::int64_t columns,
                                               double* out) {
  Position const wrapped = lattice.moved(at, {-1.0 * wrap[0], -1.0 * wrap[1], -1.0 * wrap[2]});
  for (int axis = 0; axis < columns; ++axis) {
    out[axis] = wrapped[axis];
  }
}

double* data_of(OwnedPoints const& points) {
  return reinterpret_cast<double*>(points.storage.data());
}

void wrap_references(ExecutionSpace const& space, Cells::View cells, Points const& points,
                     std::int64_t const* groups, Site* sites, double* wrapped) {
  Kokkos::parallel_for(
      "Kith::Cells::wrap", range(space, points.rows), KOKKOS_LAMBDA(std::int64_t row) {
        Lattice const& lattice = cells.of(groups, row);
        Site site{position_of(points, row), {}};
        lattice.as_given(own_cell(lattice, site.at).first, most_wraps, site.wrap);
        sites[row] = site;
        write_wrapped(lattice, site.at, site.wrap, points.columns, wrapped + row * points.columns);
      });
  space.fence();
}

/// `groups` is null if the queries have none, and `thresholds` likewise.
void write_images(ExecutionSpace const& space, Cells::View cells, Queries const& queries,
                  std::int64_t const* offsets, double* points, Shift* wraps, std::int64_t* groups,
                  double* thresholds) {
  std::int64_t const columns = queries.points.columns;
  Kokkos::parallel_for(
      "Kith::Cells::images", range(space, queries.count()), KOKKOS_LAMBDA(std::int64_t query) {
        Lattice const& lattice = cells.of(queries.groups, query);
        Position const at = position_of(queries.points, query);
        Block const block = block_of(cells, queries, query, at);
        double const reach =
            thresholds != nullptr ? reach_of(lattice, at, queries.thresholds[query]) : 0;
        std::int64_t image = QueryImages::start(offsets, query);
        for (int a = 0; a < block.counts[0]; ++a) {
          for (int b = 0; b < block.counts[1]; ++b) {
            for (int c = 0; c < block.counts[2]; ++c, ++image) {
              lattice.as_given({block.first[0] + a, block.first[1] + b, block.first[2] + c},
                               most_image_wraps, wraps[image]);
              write_wrapped(lattice, at, wraps[image], columns, points + image * columns);
              if (groups != nullptr) {
                groups[image] = queries.groups[query];
              }
              if (thresholds != nullptr) {
                thresholds[image] = reach * reach;
              }
            }
          }
        }
      });
}

} // namespace

void check_wrapping(Context const& context, Points const& points, std::int64_t const* groups,
                    Role role, std::int64_t first_row) {
  Cells::View const cells = context.cells->view();
  std::int64_t fault = 0;
  Kokkos::parallel_reduce(
      "Kith::Cells::check", range(context.space, points.rows),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & least) {
        Lattice const& lattice = cells.of(groups, row);
        Position const at = position_of(points, row);
        Shift wrap{};
        if (!(dot(at, at) <= most_length * most_length &&
              lattice.as_given(own_cell(lattice, at).first, most_wraps, wrap))) {
          int column = 0;
          for (int axis = 1; axis < 3; ++axis) {
            column = ::fabs(at[axis]) > ::fabs(at[column]) ? axis : column;
          }
          least = 3 * row + column < least ? 3 * row + column : least;
        }
      },
      Kokkos::Min<std::int64_t>(fault));
  if (fault < 3 * points.rows) {
    check_values(context.space, points, context.planner->definition(), role, first_row);
    throw BadValue(role, first_row + fault / 3, fault % 3,
                   "the point lies more than a million cells from the origin, or beyond 1e100. "
                   "Wrap it into the cell.");
  }
}

WrappedReferences::WrappedReferences(Context const& context, Shard& given,
                                     RestrictedRows const& restricted) {
  ExecutionSpace const& space = context.space;
  Points const& points = given.references();
  Cells::View const cells = context.cells->view();
  Vector<std::int64_t> copy;
  std::int64_t const* const groups =
      cells.by_group ? on_device(space, restricted.restriction.groups_of_references(),
                                 {restricted.first_row, points.rows}, copy)
                     : nullptr;
  check_wrapping(context, points, groups, Role::reference, given.index_offset());
  sites = uninitialised<Vector<Site>>(space, "Kith::Cells::sites", points.rows);
  OwnedPoints const wrapped(space, "Kith::Cells::wrapped", ElementType::float64, points.rows,
                            points.columns);
  wrap_references(space, cells, points, groups, sites.data(), data_of(wrapped));
  Options options = context.planner->options();
  options.index_offset = given.index_offset();
  options.borrow = true;
  shard.emplace(space, wrapped.points, options, wrapped.storage);
  shard->assume_checked();
}

Vector<std::int64_t> count_images(Context const& context, Queries const& queries) {
  Cells::View const cells = context.cells->view();
  auto offsets = uninitialised<Vector<std::int64_t>>(context.space, "Kith::Cells::image_offsets",
                                                     queries.count() + 1);
  std::int64_t faults = 0;
  Kokkos::parallel_reduce(
      "Kith::Cells::count_images", range(context.space, queries.count()),
      KOKKOS_LAMBDA(std::int64_t query, std::int64_t & sum) {
        Block const block = block_of(cells, queries, query, position_of(queries.points, query));
        Position corner{};
        for (int i = 0; i < 3; ++i) {
          corner[i] = ::fmax(::fabs(block.first[i]), ::fabs(block.first[i] + block.counts[i] - 1));
        }
        Shift wrap{};
        bool const fits = block.size() <= most_images &&
                          cells.of(queries.groups, query).as_given(corner, most_image_wraps, wrap);
        offsets[query] = fits ? static_cast<std::int64_t>(block.size()) : 0;
        sum += fits ? 0 : 1;
      },
      faults);
  if (faults > 0) {
    throw Error(fmt::format("a query would have to meet more than {:.0f} images of the cell, or "
                            "one that many vectors away. Lower k, or give a maximum distance.",
                            most_images));
  }
  counts_to_offsets(context.space, offsets);
  return offsets;
}

QueryImages::QueryImages(Context const& context, Queries const& queries,
                         std::int64_t const* offsets, std::int64_t total) {
  ExecutionSpace const& space = context.space;
  OwnedPoints const points(space, "Kith::Cells::images", ElementType::float64, total,
                           queries.points.columns);
  images.hold(points);
  wraps = uninitialised<Vector<Shift>>(space, "Kith::Cells::wraps", total);
  Vector<std::int64_t> groups;
  if (queries.groups != nullptr) {
    groups = uninitialised<Vector<std::int64_t>>(space, "Kith::Cells::image_groups", total);
    images.hold_groups(groups);
  }
  if (queries.thresholds != nullptr) {
    thresholds = uninitialised<Vector<double>>(space, "Kith::Cells::thresholds", total);
    images.hold_thresholds(thresholds);
  }
  write_images(space, context.cells->view(), queries, offsets, data_of(points), wraps.data(),
               groups.data(), thresholds.data());
}

} // namespace kith
