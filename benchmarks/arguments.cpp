#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>

namespace kith::benchmark {
namespace {

std::map<std::string, ElementType> types_by_name() {
  std::map<std::string, ElementType> types;
  for (ElementType const element : {ElementType::float16, ElementType::float32,
                                    ElementType::float64, ElementType::int8, ElementType::uint8}) {
    types.emplace(name_of(element), element);
  }
  return types;
}

/// A case for each shape of a word such as "base" or "1000,10,3,1:uint8:cosine".
std::vector<Case> cases_named(Case wanted, std::string const& word) {
  std::istringstream parts(word);
  std::string name;
  std::getline(parts, name, ':');
  auto const types = types_by_name();
  for (std::string part; std::getline(parts, part, ':');) {
    if (auto const type = types.find(part); type != types.end()) {
      wanted.type = type->second;
    } else {
      wanted.options.metric = metric_named(part);
    }
  }
  std::vector<Case> cases;
  for (Shape const& shape : shapes_named(name)) {
    wanted.shape = shape;
    cases.push_back(wanted);
  }
  return cases;
}

std::shared_ptr<FilePoints const> read_for(ElementType type, std::string const& path) {
  auto points = std::make_shared<FilePoints const>(read_points(path));
  if (size_of(type) == 1 && points->type != type) {
    throw std::invalid_argument(fmt::format("{} holds {}, which {} cannot. Choose another --type.",
                                            path, name_of(points->type), name_of(type)));
  }
  return points;
}

/// A case for each k, with the shape of the files.
std::vector<Case> cases_of_files(Case wanted, std::string const& references,
                                 std::string const& queries, std::vector<std::int64_t> const& ks) {
  wanted.references = read_for(wanted.type, references);
  wanted.queries = read_for(wanted.type, queries);
  std::int64_t const d = wanted.references->columns;
  if (wanted.queries->columns != d) {
    throw std::invalid_argument(fmt::format("{} has {} columns, but {} has {}. They must agree.",
                                            queries, wanted.queries->columns, references, d));
  }
  std::vector<Case> cases;
  for (std::int64_t const k : ks) {
    wanted.shape = {"file", wanted.references->rows, wanted.queries->rows, d, k};
    cases.push_back(wanted);
  }
  return cases;
}

/// Each of `shaped` with every kind of data and every filter on the command line.
std::vector<Case> combinations(std::vector<Case> const& shaped,
                               std::vector<std::string> const& data,
                               std::vector<std::string> const& filters) {
  auto const asked_for = [&](std::string const& name) {
    return std::find(data.begin(), data.end(), name) != data.end();
  };
  std::vector<Case> cases;
  for (Case wanted : shaped) {
    for (std::size_t kind = 0; kind < data_names().size(); ++kind) {
      wanted.data = static_cast<Data>(kind);
      bool const included = wanted.data == Data::file
                                ? wanted.references != nullptr
                                : asked_for(data_names()[kind]) || asked_for("all");
      if (!included) {
        continue;
      }
      for (std::string const& filter : filters) {
        wanted.options.filter = filter_named(filter);
        cases.push_back(wanted);
      }
    }
  }
  return cases;
}

} // namespace

std::vector<Case> parse_arguments(int argc, char const* const* argv) {
  Case wanted;
  std::vector<std::string> shapes{"standard"};
  std::vector<std::string> data{"gaussian"};
  std::vector<std::string> filters{"automatic"};
  std::string metric = "euclidean";
  std::string type = "float32";
  std::string references;
  std::string queries;
  std::vector<std::int64_t> ks{10};
  std::vector<std::string> data_choices = data_names();
  data_choices.emplace_back("all");
  auto const types = types_by_name();

  CLI::App app("Times exact searches, and checks them against float64.");
  app.option_defaults()->always_capture_default();
  auto* const named = app.add_option(
      "shapes", shapes,
      "Shapes by name, the sets standard and odd, or n,m,d,k. Each may end in :TYPE and :METRIC");
  auto* const files = app.add_option("--references", references,
                                     "A file to time beside generated data of its shape")
                          ->excludes(named);
  files->needs(app.add_option("--queries", queries, "The file of its queries")->needs(files));
  auto const add_list = [&](char const* name, auto& values, std::string const& what) {
    return app.add_option(name, values, what + ", with commas between")
        ->delimiter(',')
        ->allow_extra_args(false);
  };
  add_list("-k", ks, "Neighbours to find in the files")->needs(files)->check(CLI::PositiveNumber);
  add_list("--data", data, "Kinds of data")->check(CLI::IsMember(data_choices));
  add_list("--filter", filters, "Filters");
  app.add_option("--metric", metric, "The metric");
  app.add_option("--p", wanted.options.p, "The exponent of the minkowski metric");
  app.add_option("--type", type, "The element type")->check(CLI::IsMember(types));
  app.add_option("--memory", wanted.options.working_memory, "Working memory, such as 512MB")
      ->transform(CLI::AsSizeValue(true));
  app.add_option("--repeats", wanted.repeats, "Timed searches")->check(CLI::PositiveNumber);
  app.add_option("--enough-ms", wanted.enough_ms, "Stop repeating after this much time")
      ->check(CLI::PositiveNumber);
  app.add_option("--check", wanted.checked_queries, "Queries to check")->check(CLI::PositiveNumber);
  app.add_flag("--borrow", wanted.options.borrow, "Build the index without a copy of the data");
  app.add_flag("--from-host", wanted.from_host, "Time host arrays to host arrays, build included");
  app.add_flag("--profile", wanted.profile, "Print the time of each kernel and region");
  try {
    app.parse(argc, argv);
  } catch (CLI::CallForHelp const& help) {
    app.exit(help);
    return {};
  }

  wanted.type = types.at(type);
  wanted.options.metric = metric_named(metric);
  if (*files) {
    return combinations(cases_of_files(wanted, references, queries, ks), data, filters);
  }
  if (std::find(data.begin(), data.end(), "file") != data.end()) {
    throw std::invalid_argument("--data file needs --references and --queries.");
  }
  std::vector<Case> shaped;
  for (std::string const& word : shapes) {
    std::vector<Case> const cases = cases_named(wanted, word);
    shaped.insert(shaped.end(), cases.begin(), cases.end());
  }
  return combinations(shaped, data, filters);
}

} // namespace kith::benchmark
