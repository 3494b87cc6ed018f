#include "app/results.hpp"

#include "app/file_box.hpp"
#include "base/narrow.hpp"

#include <fmt/core.h>

namespace kith::app {
namespace {

constexpr std::int64_t most_confused_classes = 1000;

struct ToHost {
  Range queries;
  io::FrameStarts const& frames;

  /// `end_of` gives where a row's indices end.
  template <class View, class End>
  HostArray indices_of(View const& indices, End const& end_of) const {
    HostArray all({}, indices);
    if (frames.empty()) {
      return all;
    }
    Kokkos::View<std::int64_t*, Kokkos::HostSpace> const own("Kith::Frames::indices",
                                                             indices.size());
    for (std::int64_t row = 0, at = 0; row < queries.count; ++row) {
      std::int64_t const first = frames.of(queries.first + row).first_reference;
      for (; at < end_of(row); ++at) {
        std::int64_t const index = all.data<std::int64_t>()[at];
        own[at] = index < 0 ? index : index - first;
      }
    }
    return {{}, own};
  }

  template <class Distance>
  HostRows operator()(Neighbours<Distance> const& found) const {
    auto const end_of = [k = narrow<std::int64_t>(found.indices.extent(1))](std::int64_t row) {
      return (row + 1) * k;
    };
    return {
        queries, indices_of(found.indices, end_of), {{}, found.distances}, {}, {{}, found.shifts}};
  }
  template <class Distance>
  HostRows operator()(NeighboursWithin<Distance> const& found) const {
    HostArray const offsets({}, found.offsets);
    auto const end_of = [&](std::int64_t row) { return offsets.data<std::int64_t>()[row + 1]; };
    return {queries,
            indices_of(found.indices, end_of),
            {{}, found.distances},
            offsets,
            {{}, found.shifts}};
  }
  HostRows operator()(Counts const& counts) const { return {queries, {{}, counts}}; }
};

template <class Distance>
void keep_rows(Result& result, Range rows) {
  if (auto* const found = std::get_if<Neighbours<Distance>>(&result)) {
    auto const k = narrow<std::int64_t>(found->indices.extent(1));
    *found = {rows_of(found->indices, rows), rows_of(found->distances, rows),
              found->shifts.size() > 0 ? rows_of(found->shifts, {rows.first * k, rows.count * k})
                                       : Shifts()};
  }
}

template <class T>
void append(std::vector<T>& values, T const* more, Range rows, std::int64_t width) {
  values.insert(values.end(), more + rows.first * width, more + rows.end() * width);
}

std::function<std::string_view(std::int64_t)> name_from(std::vector<std::string> const& names) {
  if (names.empty()) {
    return nullptr;
  }
  return [&names](std::int64_t row) -> std::string_view { return names[narrow<std::size_t>(row)]; };
}

} // namespace

io::ResultShape shape_of(Account const& account, Inputs const& inputs) {
  Arguments const& arguments = account.arguments;
  Sizes const& sizes = account.sizes;
  io::ResultShape shape{sizes.queries,          arguments.largest_k(),
                        sizes.references - 1,   account.distance_type,
                        arguments.parameters(), name_from(inputs.query_names()),
                        name_from(inputs.names)};
  shape.shifts = has_shifts(arguments);
  shape.frames = inputs.frames;
  if (arguments.learns()) {
    shape.k = narrow<std::int64_t>(inputs.label_names.size());
    shape.names = inputs.label_names;
    shape.class_values = inputs.class_values;
  } else if (arguments.command == Command::radius && !arguments.count_only) {
    shape.neighbours = 0;
  }
  if (arguments.ann_benchmarks) {
    shape.copies = {{"train", sizes.references, sizes.dimension, sizes.reference_type},
                    {"test", sizes.queries, sizes.dimension, sizes.query_type}};
    shape.parameters.insert(
        shape.parameters.end(),
        {{"distance",
          std::string(arguments.metric == Metric::cosine ? "angular" : name_of(arguments.metric))},
         {"type", "dense"},
         {"point_type", arguments.metric == Metric::hamming ? "bit" : "float"}});
  }
  return shape;
}

Batch slice_of(Batch const& batch, Range rows) {
  Batch part{batch.first + rows.first, rows.count, batch.done, batch.result};
  keep_rows<float>(part.result, rows);
  keep_rows<double>(part.result, rows);
  return part;
}

HostRows rows_on_host(Batch const& batch, io::FrameStarts const& frames) {
  return std::visit(ToHost{{batch.first, batch.count}, frames}, batch.result);
}

Predictor::Predictor(Arguments const& arguments, Inputs const& inputs)
    : arguments_(arguments), inputs_(inputs),
      width_(narrow<std::int64_t>(inputs.label_names.size())),
      classes_(arguments.confusion ? narrow<std::int64_t>(inputs.classes.names().size()) : 0),
      predicted_(inputs.truth().empty() ? 0 : arguments.k.size()) {
  if (classes_ > most_confused_classes) {
    throw Error(fmt::format("there are {} classes, and --confusion shows up to {}. Leave it out.",
                            classes_, most_confused_classes));
  }
  if (arguments.command == Command::classify) {
    labels_ = upload(space_, "Kith::Learn::labels", inputs.known.classes);
  } else {
    targets_ = on_device(inputs.known.targets, storage_);
  }
}

Targets Predictor::on_device(std::vector<double> const& values, Vector<double>& storage) const {
  storage = upload(space_, "Kith::Learn::targets", values);
  auto const width = narrow<std::size_t>(width_);
  return Targets(storage.data(), values.size() / width, width);
}

HostRows Predictor::predict(Batch const& batch) {
  auto const& found = std::get<Neighbours<double>>(batch.result);
  HostRows rows{{batch.first, batch.count}};
  bool const classifies = arguments_.command == Command::classify;
  bool const scores = !predicted_.empty();
  if (scores) {
    classifies ? append(truth_.classes, inputs_.truth().classes.data(), rows.queries, 1)
               : append(truth_.targets, inputs_.truth().targets.data(), rows.queries, width_);
  }
  for (std::size_t at = 0; at < arguments_.k.size(); ++at) {
    Voting const voting{arguments_.weights, arguments_.k[at]};
    if (!classifies) {
      rows.real = HostArray(space_, regress(space_, found, targets_, voting));
    } else {
      rows.whole = HostArray(space_, vote(space_, found, labels_, voting));
      if (!arguments_.probabilities.empty()) {
        rows.real = HostArray(space_, probabilities(space_, found, labels_, width_, voting));
      }
    }
    if (scores) {
      classifies
          ? append(predicted_[at].classes, rows.whole.data<std::int64_t>(), {0, batch.count}, 1)
          : append(predicted_[at].targets, rows.real.data<double>(), {0, batch.count}, width_);
    }
  }
  return rows;
}

std::vector<Score> Predictor::scores(Communicator const& comm) const {
  std::vector<Score> scores;
  for (Known const& predicted : predicted_) {
    Score& score = scores.emplace_back(Score{arguments_.k[scores.size()]});
    std::array<Labels, 2> labels;
    std::array<Vector<double>, 2> storage;
    std::array<Targets, 2> targets;
    comm.together([&] {
      labels = {upload(space_, "Kith::Learn::truth", truth_.classes),
                upload(space_, "Kith::Learn::votes", predicted.classes)};
      targets = {on_device(truth_.targets, storage[0]), on_device(predicted.targets, storage[1])};
    });
    if (arguments_.command == Command::classify) {
      score.votes = score_votes(space_, labels[0], labels[1], classes_, comm.handle());
    } else {
      score.regression = score_regression(space_, targets[0], targets[1], comm.handle());
    }
  }
  return scores;
}

} // namespace kith::app
