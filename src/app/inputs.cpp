#include "app/inputs.hpp"

#include "app/search_files.hpp"
#include "base/narrow.hpp"
#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/output/format.hpp"

namespace kith::app {
namespace {

/// A group column is read as one more label column, after the others.
io::ReadOptions read_options(Arguments const& arguments) {
  bool const both = !arguments.label_column.empty() && !arguments.group_column.empty();
  io::ReadOptions options{arguments.columns, arguments.id_column,
                          arguments.label_column + (both ? "," : "") + arguments.group_column,
                          arguments.frame, arguments.header};
  options.on_sphere = arguments.metric == Metric::haversine;
  options.rows = arguments.rows;
  return options;
}

std::unique_ptr<io::Reader> open_beside(std::string const& path, io::Reader const& points) {
  io::ReadOptions options;
  options.rows = points.rows();
  return io::open_labels(path, points.all_rows(), options);
}

/// A billion ids would take each rank longer to read than its points, so they are read only if
/// shown.
bool shows_names(Arguments const& arguments) {
  auto const destinations = destinations_of(arguments, false);
  return std::any_of(destinations.begin(), destinations.end(),
                     [](Destination const& to) { return io::shows_names(to.path); });
}

} // namespace

/// A file with a row for each of some points.
class Inputs::SideFile {
public:
  SideFile(Inputs& inputs, Runtime const& runtime, std::string const& path, Input const& points)
      : reader_(open_beside(path, points.reader())), path_(path) {
    for (std::string const& note : reader_->notes()) {
      runtime.say("note: " + note);
    }
    inputs.note_new_rules(*reader_);
  }

  LabelColumns all() const { return {reader_.get(), 0, reader_->selection().labels.size()}; }
  LabelColumns only(char const* what) const {
    if (all().count != 1) {
      io::fail(path_, "the file has {} columns. Give one, of {}.", all().count, what);
    }
    return all();
  }

private:
  std::unique_ptr<io::Reader> reader_;
  std::string path_;
};

void check_frame(char const* option, std::optional<std::int64_t> frame,
                 std::vector<Input const*> const& inputs) {
  bool used = !frame;
  for (Input const* const input : inputs) {
    for (io::Source const& source : input->reader().sources()) {
      used |= source.has_frames;
    }
  }
  if (!used) {
    io::fail(inputs.front()->reader().sources().front().path,
             "only XYZ files have frames, and this is not one. Leave {} out.", option);
  }
}

Inputs::Inputs(Runtime const& runtime, Arguments const& arguments)
    : references(runtime, arguments.references, read_options(arguments)),
      classes(Classes::labels, arguments.merge_lookalikes), comm_(runtime.comm) {
  if (!arguments.queries.empty()) {
    io::ReadOptions options = read_options(arguments);
    options.rows.reset();
    options.like = references.reader().selection();
    options.frame = arguments.query_frame ? arguments.query_frame : arguments.frame;
    own_queries_.emplace(runtime, arguments.queries, options);
  }
  comm_.together([&] {
    check_frame("--frame", arguments.frame,
                {&references, arguments.query_frame ? &references : &queries()});
    check_frame("--query-frame", arguments.query_frame, {&queries()});
    if (queries().columns() != references.columns()) {
      throw Error(
          fmt::format("the queries in {} have {} columns, but the references in {} have {}.",
                      arguments.queries.front(), queries().columns(), arguments.references.front(),
                      references.columns()));
    }
    auto const names_of = [shown = shows_names(arguments)](Input const& input) {
      return shown && input.reader().selection().id ? input.reader().ids(0, input.rows())
                                                    : std::vector<std::string>();
    };
    names = names_of(references);
    if (!self()) {
      query_names_ = names_of(queries());
    }
    if (!arguments.allow.empty()) {
      restriction.allowed = read_allow_list(arguments.allow, references.rows());
    }
    if (arguments.groups_seen != Groups::all) {
      read_groups(runtime, arguments);
    }
    if (arguments.takes_all_frames()) {
      group_by_frames();
    }
    if (arguments.learns()) {
      read_labels(runtime, arguments);
    }
    radii = arguments.radius.value_or(0);
    if (!arguments.radii.empty()) {
      SideFile const file(*this, runtime, arguments.radii, queries());
      radii = file.only("radii").numbers();
      radii.rounded = file.all().reader->labels_are_float32();
      if (radii.rounded) {
        new_reading = arguments.radii + ": a float32 radius covers all that rounds to it";
      }
    }
    note_new_rules(references.reader());
    note_new_rules(queries().reader());
  });
}

void Inputs::note_new_rules(io::Reader const& reader) {
  for (io::Source const& source : reader.sources()) {
    if (!source.new_rule.empty()) {
      new_reading = fmt::format("{}: {}", source.path, source.new_rule);
    }
  }
}

void Inputs::read_labels(Runtime const& runtime, Arguments const& arguments) {
  bool const classifies = arguments.command == Command::classify;
  auto const read = [&](Input const& input, std::string const& path, Known& to) {
    std::optional<SideFile> file;
    std::size_t const own = input.reader().selection().labels.size();
    LabelColumns columns{&input.reader(), 0,
                         own - (own > 0 && !arguments.group_column.empty() ? 1 : 0)};
    if (!path.empty()) {
      file.emplace(*this, runtime, path, input);
      columns = classifies ? file->only("labels") : file->all();
    }
    if (columns.count > 1 && classifies) {
      throw Error(
          fmt::format("--label-column names {} columns, and classify takes one.", columns.count));
    }
    if (columns.count > 0) {
      to = classifies ? Known{classes.read(columns)} : Known{{}, columns.numbers()};
    }
    return classifies ? classes.names() : columns.names();
  };
  label_names = read(references, arguments.labels, known);
  class_values = classes.whole_values();
  if (classes.follow_new_rules()) {
    new_reading = "the labels: other spellings are equal";
  }
  if (self()) {
    return;
  }
  std::size_t const count = read(queries(), arguments.query_labels, truth_).size();
  if (classifies && count > label_names.size()) {
    auto const first = classes.names().begin() + narrow<std::ptrdiff_t>(label_names.size());
    runtime.say(fmt::format("note: no reference has these labels of queries: {}.",
                            io::listed({first, classes.names().end()})));
  } else if (!truth_.empty() && count != label_names.size()) {
    throw Error(fmt::format("the queries have {} targets, but the references have {}.", count,
                            label_names.size()));
  }
}

void Inputs::read_groups(Runtime const& runtime, Arguments const& arguments) {
  Classes groups(Classes::groups, arguments.merge_lookalikes);
  auto const read = [&](Input const& input, std::string const& path) {
    if (!path.empty()) {
      return groups.read(SideFile(*this, runtime, path, input).only("group ids"));
    }
    if (std::size_t const own = input.reader().selection().labels.size();
        own > 0 && !arguments.group_column.empty()) {
      return groups.read({&input.reader(), own - 1, 1});
    }
    // Queries that lack the labels may still have the group column, under its name.
    io::Columns const& theirs = references.reader().selection();
    if (arguments.group_column.empty() || theirs.names.empty() ||
        input.reader().selection().names.empty()) {
      io::fail(arguments.queries.front(),
               "the queries have no group ids. Give --query-groups FILE.");
    }
    io::ReadOptions options;
    options.label_columns = theirs.names[narrow<std::size_t>(theirs.labels.back())];
    options.header = arguments.header;
    options.frame = arguments.query_frame ? arguments.query_frame : arguments.frame;
    // The coordinates have been settled, so this reader has no doubts to raise about them.
    options.columns = std::to_string(input.reader().selection().coordinates.back());
    return groups.read({io::open_set(arguments.queries, options).get(), 0, 1});
  };
  restriction.groups = arguments.groups_seen;
  restriction.reference_groups = read(references, arguments.groups);
  if (!self()) {
    restriction.query_groups = read(queries(), arguments.query_groups);
  }
  if (groups.follow_new_rules()) {
    new_reading = "the group ids: other spellings are equal";
  }
}

void Inputs::group_by_frames() {
  auto const divide = [](Input const& input, std::vector<std::int64_t>& starts) {
    std::vector<std::int64_t> groups;
    for (io::Source const& source : input.reader().sources()) {
      if (source.frames.empty()) {
        io::fail(source.path, "this is no trajectory of XYZ frames. Leave --frame all out.");
      }
      for (io::Frame const& frame : source.frames) {
        starts.push_back(io::length_of(groups));
        groups.insert(groups.end(), io::to_size(frame.rows), io::length_of(starts) - 1);
      }
    }
    groups.resize(io::to_size(input.rows()));
    return groups;
  };
  restriction.groups = Groups::own;
  restriction.reference_groups = divide(references, frames.references);
  if (self()) {
    frames.queries = frames.references;
    return;
  }
  restriction.query_groups = divide(queries(), frames.queries);
  if (frames.queries.size() != frames.references.size()) {
    throw Error(fmt::format("the queries have {} frame(s), but the references have {}.",
                            frames.queries.size(), frames.references.size()));
  }
}

void Inputs::fit_scale(Scale scale, kith::Progress const& progress) {
  Scaling const scaling = fit_scaling({}, references.stored(), scale, comm_.handle(), progress);
  references.scale_by(scaling);
  if (own_queries_) {
    own_queries_->scale_by(scaling);
  }
}

} // namespace kith::app
