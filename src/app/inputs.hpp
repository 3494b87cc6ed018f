#pragma once

#include "app/annotations.hpp"
#include "app/arguments.hpp"
#include "app/input.hpp"
#include "io/writer.hpp"

#include <kith/restriction.hpp>

namespace kith::app {

/// The labels of a set of points, as the command wants them.
struct Known {
  std::vector<std::int64_t> classes{};
  std::vector<double> targets{};

  bool empty() const { return classes.empty() && targets.empty(); }
};

/// Throws if a frame is given, but none of the inputs' files has frames.
void check_frame(char const* option, std::optional<std::int64_t> frame,
                 std::vector<Input const*> const& inputs);

/// All that a search reads: the two sets of points, which without --query are one, and what is
/// known about them. Collective to construct.
class Inputs {
public:
  Inputs(Runtime const& runtime, Arguments const& arguments);

  Input const& queries() const { return own_queries_ ? *own_queries_ : references; }
  bool self() const { return !own_queries_; }
  /// The queries' true labels; empty if there are none.
  Known const& truth() const { return self() ? known : truth_; }
  std::vector<std::string> const& query_names() const { return self() ? names : query_names_; }

  /// Fits --scale to the references. Both sets are then read scaled. Collective.
  void fit_scale(Scale scale, kith::Progress const& progress);

  Input references;
  std::vector<std::string> names; ///< Of the references; none without an id column.
  Restriction restriction;
  io::FrameStarts frames;
  Radii radii{0.0};

  Known known;
  /// The references' classes, or the targets.
  std::vector<std::string> label_names;
  std::vector<std::int64_t> class_values; ///< As in io::ResultShape.
  Classes classes;                        ///< With those that only queries have.

  /// Names an input that is read otherwise than under checkpoints of version 1, if there is one.
  std::string new_reading;

private:
  class SideFile;

  void note_new_rules(io::Reader const& reader);
  void read_labels(Runtime const& runtime, Arguments const& arguments);
  void read_groups(Runtime const& runtime, Arguments const& arguments);
  void group_by_frames();

  Communicator const& comm_;
  std::optional<Input> own_queries_;
  std::vector<std::string> query_names_;
  Known truth_;
};

} // namespace kith::app
