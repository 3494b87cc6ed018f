#include "engine/cells/cells.hpp"

#include "base/narrow.hpp"
#include "metrics/metrics.hpp"
#include "query/eligibility.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kith {
namespace {

void check_options(Options const& options, std::int64_t dimension) {
  if (!options.cell.empty() && !options.box.empty()) {
    throw Error("there is both a box and a cell. Give one of them.");
  }
  if (options.cell.empty() && !options.periodic.empty()) {
    throw Error("periodic is for the vectors of a cell. Give a cell, or for a box a side of 0.");
  }
  char const* const what = options.cell.empty() ? "all images in a box" : "a periodic cell";
  Metric const metric = canonical_metric(options);
  if (metric != Metric::euclidean && metric != Metric::sqeuclidean) {
    throw Error(fmt::format("the {} metric does not take {}. Use euclidean or sqeuclidean.",
                            name_of(metric), what));
  }
  if (options.cell.empty() ? dimension > 3 : dimension != 3) {
    throw Error(fmt::format("for {} the points need {}3 columns, but they have {}.", what,
                            options.cell.empty() ? "at most " : "", dimension));
  }
  std::size_t const flags = options.periodic.size();
  if (options.cell.size() % 9 != 0) {
    throw Error(
        fmt::format("the cell has {} numbers. Give three vectors of three.", options.cell.size()));
  }
  if (flags != 0 && flags != 3 && 3 * flags != options.cell.size()) {
    throw Error(fmt::format("periodic has {} flags. Give three, or three for each cell.", flags));
  }
}

Lattice lattice_of_box(Options const& options, std::int64_t dimension) {
  definition_of(options, ElementType::float64, dimension); // Checks the sides.
  std::array<double, 9> numbers{};
  for (std::size_t axis = 0; axis < narrow<std::size_t>(dimension); ++axis) {
    numbers.at(4 * axis) = options.box[axis % options.box.size()];
  }
  return Lattice::of(numbers.data(), {numbers[0] > 0, numbers[4] > 0, numbers[8] > 0});
}

std::vector<Lattice> lattices_of(Options const& options, std::int64_t dimension) {
  check_options(options, dimension);
  if (options.cell.empty()) {
    return {lattice_of_box(options, dimension)};
  }
  std::vector<Lattice> lattices;
  for (std::size_t cell = 0; cell < options.cell.size() / 9; ++cell) {
    auto const flag = [&](std::size_t i) {
      return options.periodic.empty() || options.periodic[(3 * cell + i) % options.periodic.size()];
    };
    try {
      lattices.push_back(Lattice::of(&options.cell[9 * cell], {flag(0), flag(1), flag(2)}));
    } catch (Error const& error) {
      throw Error((options.cell.size() > 9 ? fmt::format("cell {}: ", cell) : "") + error.what());
    }
  }
  return lattices;
}

/// The shifts get the bits that the indices leave.
ImageCode code_for(std::vector<Range> const& indices) {
  std::int64_t first = INT64_MAX;
  std::int64_t last = 0;
  for (Range const rows : indices) {
    if (rows.count > 0) {
      first = std::min(first, rows.first);
      last = std::max(last, rows.end() - 1);
    }
  }
  first = std::min(first, last);
  for (int bits = 20; bits > 1; --bits) {
    if ((last - first) >> (62 - 3 * bits) == 0) {
      return {first, bits};
    }
  }
  throw Error("the ranks' indices lie too far apart for a cell. Give closer index offsets.");
}

void check_ids(ExecutionSpace const& space, Borrowed<std::int64_t> const& given,
               std::int64_t cells) {
  if (given.size == 0) {
    return;
  }
  Vector<std::int64_t> copy;
  std::int64_t const* const ids = on_device(space, given, {0, given.size}, copy);
  std::int64_t stray = 0;
  Kokkos::parallel_reduce(
      "Kith::Cells::check_ids", range(space, given.size),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & least) {
        least = (ids[i] < 0 || ids[i] >= cells) && i < least ? i : least;
      },
      Kokkos::Min<std::int64_t>(stray));
  if (stray < given.size) {
    throw Error(fmt::format("the group id {} has no cell: the cells are those of 0 to {}.",
                            fetch(space, ids + stray), cells - 1));
  }
}

/// Padding keeps its index of -1, and gets no shift.
Shifts split_codes(ExecutionSpace const& space, ImageCode code, std::int64_t* indices,
                   std::size_t count) {
  auto shifts = uninitialised<Shifts>(space, "Kith::Result::shifts", count, 3);
  std::int32_t* const out = shifts.data();
  Kokkos::parallel_for(
      "Kith::Cells::unpack", range(space, narrow<std::int64_t>(count)),
      KOKKOS_LAMBDA(std::int64_t at) {
        std::int64_t const packed = indices[at];
        for (int i = 0; i < 3; ++i) {
          out[3 * at + i] = packed < 0 ? 0 : code.shift_of(packed, i);
        }
        indices[at] = packed < 0 ? packed : code.index_of(packed);
      });
  space.fence();
  return shifts;
}

struct Unpack {
  ExecutionSpace const& space;
  ImageCode code;

  template <class Found>
  void operator()(Found& found) const {
    found.shifts = split_codes(space, code, found.indices.data(), found.indices.size());
  }
  void operator()(Counts& /*counts*/) const {}
};

} // namespace

bool Cells::are_in(Options const& options) {
  return !options.cell.empty() || !options.periodic.empty() ||
         (options.images == Images::all && !options.box.empty());
}

Options Cells::opened(Options options) {
  options.box = options.cell = {};
  options.periodic = {};
  return options;
}

Cells::Cells(ExecutionSpace const& space, Options const& options, std::int64_t dimension,
             std::vector<Range> const& indices)
    : lattices_(lattices_of(options, dimension)),
      on_device_(upload(space, "Kith::Cells::lattices", lattices_)), view_{on_device_.data(),
                                                                           lattices_.size() > 1,
                                                                           options.images ==
                                                                               Images::nearest,
                                                                           code_for(indices)},
      squared_(options.metric == Metric::sqeuclidean) {
  for (Lattice const& lattice : lattices_) {
    endless_ = endless_ || (lattice.dimensions > 0 && !view_.only_nearest);
  }
}

void Cells::check(ExecutionSpace const& space, Request const& request,
                  Restriction const& restriction) const {
  auto const count = narrow<std::int64_t>(lattices_.size());
  if (view_.by_group && restriction.groups != Groups::own) {
    throw Error(fmt::format("there are {} cells, one for each group, so only searches of a query's "
                            "own group are possible. Give group ids, and the rule own.",
                            count));
  }
  if (view_.by_group) {
    check_ids(space, restriction.groups_of_references(), count);
    check_ids(space, restriction.groups_of_queries(), count);
  }
  std::vector<double> const& radii = request.radii.values;
  if (request.kind == Kind::nearest || radii.empty()) {
    return;
  }
  double const radius = *std::max_element(radii.begin(), radii.end());
  double const reach = squared_ ? std::sqrt(radius) : radius;
  for (Lattice const& lattice : lattices_) {
    double images = 1;
    for (int i = 0; i < lattice.dimensions; ++i) {
      images *= std::floor(2 * lattice.cells_reached(i, reach, view_.only_nearest) + 2.5);
    }
    if (images > most_images) {
      throw Error(fmt::format(
          "the radius {} reaches {:.3g} images of {}, and the limit is {:.0f}. Check "
          "that both have the same unit, or set images to nearest (--images nearest).",
          radius, images,
          view_.by_group ? fmt::format("cell {}", &lattice - lattices_.data()) : "the cell",
          most_images));
    }
  }
}

Vector<std::int64_t> Cells::codes_of(ExecutionSpace const& space, Range indices) const {
  auto codes = uninitialised<Vector<std::int64_t>>(space, "Kith::Cells::selves", indices.count + 1);
  ImageCode const code = view_.code;
  Kokkos::parallel_for(
      "Kith::Cells::pack", range(space, indices.count), KOKKOS_LAMBDA(std::int64_t i) {
        codes[i] = code.pack(indices.first + i, {0, 0, 0});
      });
  return codes;
}

void Cells::unpack(ExecutionSpace const& space, Result& result) const {
  std::visit(Unpack{space, view_.code}, result);
}

} // namespace kith
