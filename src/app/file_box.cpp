#include "app/file_box.hpp"

#include "io/failure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kith::app {
namespace {

using Sides = std::vector<double>;

bool is_open(Sides const& sides) {
  return std::all_of(sides.begin(), sides.end(), [](double side) { return side == 0; });
}

std::string describe(Sides const& sides) {
  return is_open(sides) ? "not periodic" : fmt::format("in the box {}", fmt::join(sides, ","));
}

/// What a file says of the columns that are searched.
struct FileBox {
  std::string path;
  io::Box::Kind kind;
  Sides sides; ///< One for each coordinate.
};

/// A box says nothing of other columns than positions, such as forces.
std::vector<FileBox> boxes_of(Inputs const& inputs) {
  std::vector<io::Source> sources = inputs.references.reader().sources();
  if (!inputs.self()) {
    std::vector<io::Source> const more = inputs.queries().reader().sources();
    sources.insert(sources.end(), more.begin(), more.end());
  }
  std::vector<FileBox> boxes;
  for (io::Source const& source : sources) {
    io::Box const& box = source.box;
    Sides sides;
    bool has_positions = false;
    for (std::int64_t const column : source.coordinates) {
      auto const axis = static_cast<std::size_t>(
          std::find(box.columns.begin(), box.columns.end(), column) - box.columns.begin());
      has_positions |= axis < box.columns.size();
      sides.push_back(axis < box.sides.size() && axis < box.columns.size() &&
                              box.kind != io::Box::open
                          ? box.sides[axis]
                          : 0);
    }
    if (has_positions && box.kind != io::Box::absent) {
      boxes.push_back({source.path, box.kind, sides});
    }
  }
  return boxes;
}

/// A file that says nothing takes the box of the others.
Sides agreed_sides(std::vector<FileBox> const& boxes, bool asked) {
  bool const confirmed = asked || std::any_of(boxes.begin(), boxes.end(), [](FileBox const& box) {
                           return box.kind == io::Box::periodic;
                         });
  for (FileBox const& box : boxes) {
    if (box.kind == io::Box::unknown) {
      io::fail(box.path, "the file speaks of a periodic box, but does not give its sides plainly. "
                         "Give them with --box L, or give --box 0 for no box.");
    }
  }
  for (FileBox const& box : boxes) {
    if (box.sides != boxes.front().sides) {
      io::fail(box.path,
               "the points are {}, but those of {} are {}. Choose the sides with --box L, or give "
               "--box 0 for no box.",
               describe(box.sides), boxes.front().path, describe(boxes.front().sides));
    }
    if (box.kind == io::Box::undecided && !confirmed) {
      io::fail(box.path,
               "the file puts the points {}, but does not say whether it is periodic. Give "
               "--box file if it is, or --box 0 if not.",
               describe(box.sides));
    }
  }
  Sides const sides = boxes.empty() ? Sides() : boxes.front().sides;
  if (asked && is_open(sides)) {
    throw Error("--box file: no file gives a periodic box for the columns that are searched. Give "
                "its sides with --box L.");
  }
  return is_open(sides) ? Sides() : sides;
}

/// What the options ask for that a periodic box rules out, if anything.
std::string conflict_in(Arguments const& arguments) {
  constexpr std::array norms{Metric::euclidean, Metric::sqeuclidean, Metric::manhattan,
                             Metric::chebyshev, Metric::minkowski};
  if (std::find(norms.begin(), norms.end(), arguments.metric) == norms.end()) {
    return fmt::format("--metric {}", name_of(arguments.metric));
  }
  return arguments.scale ? "--scale" : arguments.ann_benchmarks ? "--ann-benchmarks" : "";
}

Sides effective_sides(Runtime const& runtime, Arguments const& arguments, Inputs const& inputs) {
  if (!arguments.box.empty() && is_open(arguments.box)) {
    return {};
  }
  std::vector<FileBox> const boxes = boxes_of(inputs);
  for (FileBox const& box : boxes) {
    if (box.kind == io::Box::triclinic) {
      io::fail(box.path, "the cell is triclinic, or turned against the axes, and Kith takes only "
                         "rectangular boxes. To search with no periodicity, give --box 0.");
    }
  }
  if (arguments.box.empty()) {
    Sides sides = agreed_sides(boxes, arguments.box_from_file);
    if (std::string const option = conflict_in(arguments); !sides.empty() && !option.empty()) {
      io::fail(boxes.front().path,
               "the file is periodic, and {} takes no periodic box. To search with none, give "
               "--box 0.",
               option);
    }
    if (!sides.empty() && !arguments.box_from_file) {
      runtime.say(fmt::format("note: {}: the points are periodic, {}.", boxes.front().path,
                              describe(sides)));
    }
    return sides;
  }
  auto const overridden = std::find_if(boxes.begin(), boxes.end(), [&](FileBox const& box) {
    bool const one = arguments.box.size() == 1;
    return box.kind != io::Box::unknown &&
           box.sides != (one ? Sides(box.sides.size(), arguments.box.front()) : arguments.box);
  });
  if (overridden != boxes.end()) {
    runtime.say(fmt::format("note: {}: --box overrides the file, whose points are {}.",
                            overridden->path, describe(overridden->sides)));
  }
  return arguments.box;
}

} // namespace

Arguments with_effective_box(Runtime const& runtime, Arguments arguments, Inputs const& inputs) {
  runtime.comm.together([&] { arguments.box = effective_sides(runtime, arguments, inputs); });
  arguments.box_from_file = false;
  runtime.comm.require_same({{"the periodic box", describe(arguments.box)}});
  return arguments;
}

} // namespace kith::app
