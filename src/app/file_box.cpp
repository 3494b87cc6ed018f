#include "app/file_box.hpp"

#include "io/basics.hpp"
#include "io/failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kith::app {
namespace {

using Numbers = std::vector<double>;

bool are_zeros(Numbers const& numbers) {
  return std::all_of(numbers.begin(), numbers.end(), [](double number) { return number == 0; });
}

/// What a file, or a frame of it, says of the columns that are searched.
struct FileBox {
  std::string path;
  std::size_t frame; ///< Within its set; 0 unless all frames are searched.
  io::Box::Kind kind;
  Numbers sides{};   ///< One for each coordinate; none if the lattice is not rectangular.
  Numbers lattice{}; ///< Only if the coordinates are the positions, in their order.

  bool is_open() const { return !sides.empty() && are_zeros(sides); }
  bool equals(FileBox const& other) const {
    return lattice.empty() || other.lattice.empty() ? sides == other.sides
                                                    : lattice == other.lattice;
  }
  std::string text() const {
    return is_open()         ? "not periodic"
           : lattice.empty() ? fmt::format("in the box {}", fmt::join(sides, ","))
                             : fmt::format("in the cell {}", fmt::join(lattice, ","));
  }
};

/// A box says nothing of other columns than positions, such as forces.
void add_box(io::Box const& box, std::size_t frame, std::string const& path,
             std::vector<std::int64_t> const& coordinates, std::vector<FileBox>& boxes) {
  FileBox found{path, frame, box.kind};
  bool has_positions = false;
  for (std::int64_t const column : coordinates) {
    auto const axis = io::to_size(std::find(box.columns.begin(), box.columns.end(), column) -
                                  box.columns.begin());
    has_positions |= axis < box.columns.size();
    found.sides.push_back(axis < box.sides.size() && axis < box.columns.size() &&
                                  box.kind != io::Box::open
                              ? box.sides[axis]
                              : 0);
  }
  if (box.sides.empty() && !box.lattice.empty()) {
    found.sides.clear();
  }
  if (coordinates == box.columns) {
    found.lattice = box.lattice;
  }
  if (has_positions && box.kind != io::Box::absent) {
    boxes.push_back(std::move(found));
  }
}

void add_boxes(Input const& input, std::vector<FileBox>& boxes) {
  std::size_t number = 0;
  for (io::Source const& source : input.reader().sources()) {
    add_box(source.box, 0, source.path, source.coordinates, boxes);
    for (std::size_t own = 0; own < source.frames.size(); ++own, ++number) {
      io::Box box = source.frames[own].box;
      box.kind = box.kind == io::Box::absent ? io::Box::open : box.kind;
      add_box(box, number, fmt::format("{}, frame {}", source.path, own), source.coordinates,
              boxes);
    }
  }
}

void require_plain(std::vector<FileBox> const& boxes, bool asked) {
  bool const confirmed = asked || std::any_of(boxes.begin(), boxes.end(), [](FileBox const& box) {
                           return box.kind == io::Box::periodic;
                         });
  for (FileBox const& box : boxes) {
    if (box.kind == io::Box::unknown) {
      io::fail(box.path, "the file speaks of a periodic box, but does not give its sides plainly. "
                         "Give them with --box L or --cell, or give --box 0 for no box.");
    }
    if (box.kind == io::Box::undecided && !confirmed) {
      io::fail(box.path,
               "the file puts the points {}, but does not say whether it is periodic. Give "
               "--box file if it is, or --box 0 if not.",
               box.text());
    }
  }
}

/// The box of each frame, or with one frame of all. A file that says nothing takes the others'.
std::vector<FileBox const*> agreed(std::vector<FileBox> const& boxes, std::size_t frames) {
  std::vector<FileBox const*> firsts(frames);
  for (FileBox const& box : boxes) {
    FileBox const*& first = firsts[frames > 1 ? box.frame : 0];
    if (first != nullptr && !box.equals(*first)) {
      io::fail(box.path,
               "the points are {}, but those of {} are {}. Choose with --box L or --cell, or give "
               "--box 0 for no box.",
               box.text(), first->path, first->text());
    }
    first = first != nullptr ? first : &box;
  }
  return firsts;
}

/// What the options ask for that a periodic box, or a cell, rules out, if anything.
std::string conflict_in(Arguments const& arguments, bool is_cell) {
  constexpr std::array norms{Metric::euclidean, Metric::sqeuclidean, Metric::manhattan,
                             Metric::chebyshev, Metric::minkowski};
  auto const end = is_cell ? norms.begin() + 2 : norms.end();
  if (std::find(norms.begin(), end, arguments.metric) == end &&
      (arguments.metric != Metric::minkowski || arguments.p.value_or(2) != 2)) {
    return fmt::format("--metric {}", name_of(arguments.metric));
  }
  return arguments.scale ? "--scale" : arguments.ann_benchmarks ? "--ann-benchmarks" : "";
}

/// A rectangular lattice is a box for the metrics that take no cell. So it is for clusters and pair
/// counts, which are faster there, if only one image of a point can be near enough.
bool is_searched_as_cell(FileBox const& box, Arguments const& arguments) {
  if (box.lattice.empty() || box.sides.empty()) {
    return box.sides.empty();
  }
  if (!arguments.analyses()) {
    return conflict_in(arguments, true).empty();
  }
  double const radius = arguments.radius ? *arguments.radius : arguments.bins.back();
  double const reach = arguments.metric == Metric::sqeuclidean ? std::sqrt(radius) : radius;
  return conflict_in(arguments, true).empty() && arguments.images != Images::nearest &&
         std::any_of(box.sides.begin(), box.sides.end(),
                     [&](double side) { return side > 0 && 2.001 * reach > side; });
}

void take_cells(std::vector<FileBox const*> const& frames, Arguments& to) {
  for (FileBox const* const frame : frames) {
    Numbers lattice = frame != nullptr ? frame->lattice : Numbers();
    lattice.resize(9);
    to.cell.insert(to.cell.end(), lattice.begin(), lattice.end());
    for (auto vector = lattice.begin(); vector != lattice.end(); vector += 3) {
      to.periodic.push_back(!are_zeros({vector, vector + 3}));
    }
  }
}

void take_from_files(Runtime const& runtime, std::vector<FileBox> const& boxes, std::size_t frames,
                     Arguments& to) {
  require_plain(boxes, to.box_from_file);
  auto const periodic =
      std::find_if(boxes.begin(), boxes.end(), [](FileBox const& box) { return !box.is_open(); });
  if (periodic == boxes.end()) {
    if (to.box_from_file) {
      throw Error("--box file: no file gives a periodic box for the columns that are searched. "
                  "Give its sides with --box L.");
    }
    return;
  }
  for (FileBox const& box : boxes) {
    if (box.sides.empty() && box.lattice.empty()) {
      io::fail(box.path, "the cell is not rectangular, so the coordinates must be x, y and z, in "
                         "this order. To search with no periodicity, give --box 0.");
    }
  }
  bool const is_cell = !periodic->lattice.empty() &&
                       std::any_of(boxes.begin(), boxes.end(), [&](FileBox const& box) {
                         return is_searched_as_cell(box, to);
                       });
  std::vector<FileBox const*> const chosen = agreed(boxes, is_cell ? frames : 1);
  if (std::string const option = conflict_in(to, is_cell); !option.empty()) {
    io::fail(periodic->path,
             "the file is periodic, and {} takes no {}. To search with none, give --box 0.", option,
             is_cell ? "triclinic cell" : "periodic box");
  }
  if (is_cell) {
    take_cells(chosen, to);
  } else {
    to.box = periodic->sides;
  }
  if (!to.box_from_file) {
    runtime.say(
        fmt::format("note: {}: the points are periodic, {}.", periodic->path, periodic->text()));
  }
}

void note_override(Runtime const& runtime, std::vector<FileBox> const& boxes,
                   Arguments const& arguments) {
  auto const overridden = std::find_if(boxes.begin(), boxes.end(), [&](FileBox const& box) {
    Numbers const sides = arguments.box.size() == 1
                              ? Numbers(box.sides.size(), arguments.box.front())
                              : arguments.box;
    return box.kind != io::Box::unknown &&
           (arguments.cell.empty() ? box.sides.empty() || box.sides != sides
                                   : box.lattice != arguments.cell);
  });
  if (overridden != boxes.end()) {
    runtime.say(fmt::format("note: {}: {} overrides the file, whose points are {}.",
                            overridden->path, arguments.cell.empty() ? "--box" : "--cell",
                            overridden->text()));
  }
}

} // namespace

Arguments with_effective_box(Runtime const& runtime, Arguments arguments, Inputs const& inputs) {
  runtime.comm.together([&] {
    std::vector<FileBox> boxes;
    add_boxes(inputs.references, boxes);
    if (!inputs.self()) {
      add_boxes(inputs.queries(), boxes);
    }
    if (arguments.box.empty() && arguments.cell.empty()) {
      take_from_files(runtime, boxes, std::max<std::size_t>(inputs.frames.queries.size(), 1),
                      arguments);
    } else if (arguments.cell.empty() && are_zeros(arguments.box)) {
      arguments.box.clear();
    } else {
      note_override(runtime, boxes, arguments);
    }
  });
  arguments.box_from_file = false;
  // A point's own image would vote with the label that is to be predicted.
  if (arguments.learns() && !arguments.cell.empty() && arguments.images == Images::unspecified) {
    arguments.images = Images::nearest;
  }
  runtime.comm.require_same(
      {{"the periodic box", fmt::format("{}", fmt::join(arguments.box, ","))}});
  return arguments;
}

bool has_shifts(Arguments const& effective) {
  return (!effective.cell.empty() || (!effective.box.empty() && effective.images == Images::all)) &&
         !effective.learns() && !effective.analyses() && !effective.count_only;
}

} // namespace kith::app
