#include "app/results.hpp"

#include "base/narrow.hpp"

#include <fmt/core.h>

namespace kith::app {
namespace {

constexpr std::int64_t most_confused_classes = 1000;

template <class Distance>
HostRows compressed_rows(ExecutionSpace const& space, Request const& request,
                         BatchQueries const& queries, WithinLists const& lists) {
  auto const result = finish<Distance>(space, request, queries.points, queries.first, lists);
  HostRows rows = rows_on_host(queries, result);
  rows.offsets = HostArray(space, result.offsets);
  return rows;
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
  Problem const& problem = account.problem;
  io::ResultShape shape{problem.queries,        arguments.largest_k(),
                        problem.references - 1, account.distance_type,
                        arguments.parameters(), name_from(inputs.query_names()),
                        name_from(inputs.names)};
  if (arguments.learns()) {
    shape.k = narrow<std::int64_t>(inputs.label_names.size());
    shape.names = inputs.label_names;
    shape.class_values = inputs.class_values;
  } else if (arguments.command == Command::radius && !arguments.count_only) {
    shape.neighbours = 0;
  }
  if (arguments.ann_benchmarks) {
    shape.copies = {{"train", problem.references, problem.dimension, problem.reference_type},
                    {"test", problem.queries, problem.dimension, problem.query_type}};
    shape.parameters.insert(
        shape.parameters.end(),
        {{"distance",
          std::string(arguments.metric == Metric::cosine ? "angular" : name_of(arguments.metric))},
         {"type", "dense"},
         {"point_type", arguments.metric == Metric::hamming ? "bit" : "float"}});
  }
  return shape;
}

HostRows within_rows(Account const& account, Request const& request, BatchQueries const& queries,
                     WithinLists const& lists) {
  ExecutionSpace const space;
  if (account.arguments.count_only) {
    return {{queries.first, queries.points.rows},
            HostArray(space, count_neighbours(space, request, lists))};
  }
  return account.distance_type == ElementType::float64
             ? compressed_rows<double>(space, request, queries, lists)
             : compressed_rows<float>(space, request, queries, lists);
}

Predictor::Predictor(Arguments const& arguments, Inputs const& inputs)
    : arguments_(arguments), inputs_(inputs),
      width_(narrow<std::int64_t>(inputs.label_names.size())),
      classes_(arguments.confusion ? narrow<std::int64_t>(inputs.classes.names().size()) : 0) {
  if (classes_ > most_confused_classes) {
    throw Error(fmt::format("there are {} classes, and --confusion shows up to {}. Leave it out.",
                            classes_, most_confused_classes));
  }
  if (arguments.command == Command::classify) {
    labels_ = upload(space_, "Kith::Learn::labels", inputs.known.classes);
    votes_.assign(arguments.k.size(),
                  {0, 0, std::vector<std::int64_t>(narrow<std::size_t>(classes_ * classes_))});
  } else {
    targets_ = on_device(inputs.known.targets, storage_);
    errors_.assign(arguments.k.size(), ColumnTotals(width_));
  }
}

Targets Predictor::on_device(std::vector<double> const& values, Vector<double>& storage) const {
  storage = upload(space_, "Kith::Learn::targets", values);
  auto const width = narrow<std::size_t>(width_);
  return Targets(storage.data(), values.size() / width, width);
}

void Predictor::classify(Neighbours<double> const& found, std::size_t at, HostRows& rows) {
  Voting const voting{arguments_.weights, arguments_.k[at]};
  auto const votes = vote(space_, found, labels_, voting);
  rows.whole = HostArray(space_, votes);
  if (!arguments_.probabilities.empty()) {
    rows.real = HostArray(space_, probabilities(space_, found, labels_, width_, voting));
  }
  if (!inputs_.truth().empty()) {
    add_votes(
        space_,
        upload(space_, "Kith::Learn::truth", values_of(inputs_.truth().classes, rows.queries)),
        votes, classes_, votes_[at]);
  }
}

void Predictor::regress(Neighbours<double> const& found, std::size_t at, HostRows& rows) {
  auto const means = kith::regress(space_, found, targets_, {arguments_.weights, arguments_.k[at]});
  rows.real = HostArray(space_, means);
  if (!inputs_.truth().empty()) {
    Vector<double> storage;
    add_squared_errors(space_,
                       on_device(values_of(inputs_.truth().targets, rows.queries, width_), storage),
                       means, errors_[at]);
  }
}

HostRows Predictor::predict(BatchQueries const& queries, Neighbours<double> const& found) {
  HostRows rows{{queries.first, queries.points.rows}};
  for (std::size_t at = 0; at < arguments_.k.size(); ++at) {
    arguments_.command == Command::classify ? classify(found, at, rows) : regress(found, at, rows);
  }
  return rows;
}

std::vector<Score> Predictor::scores(Communicator const& comm) const {
  std::vector<Score> scores;
  if (inputs_.truth().empty()) {
    return scores;
  }
  for (ClassScores const& mine : votes_) {
    Score score{arguments_.k[scores.size()]};
    score.votes = scores_of_all(comm, mine);
    scores.push_back(score);
  }
  for (ColumnTotals const& mine : errors_) {
    Vector<double> storage;
    Targets truth;
    comm.together([&] {
      truth =
          on_device(values_of(inputs_.truth().targets, inputs_.queries().share(), width_), storage);
    });
    Score score{arguments_.k[scores.size()]};
    score.regression = scores_of_all(comm, space_, truth, mine);
    scores.push_back(score);
  }
  return scores;
}

} // namespace kith::app
