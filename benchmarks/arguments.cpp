#include "arguments.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <map>

namespace kith::benchmark {
namespace {

/// Every combination of the words on the command line.
std::vector<Case> combinations(Case wanted, std::vector<std::string> const& shapes,
                               std::vector<std::string> const& data,
                               std::vector<std::string> const& filters) {
  auto const asked_for = [&](std::string const& name) {
    return std::find(data.begin(), data.end(), name) != data.end();
  };
  std::vector<Case> cases;
  for (std::string const& word : shapes) {
    for (Shape const& shape : shapes_named(word)) {
      wanted.shape = shape;
      for (std::size_t kind = 0; kind < data_names().size(); ++kind) {
        if (!asked_for(data_names()[kind]) && !asked_for("all")) {
          continue;
        }
        wanted.data = static_cast<Data>(kind);
        for (std::string const& filter : filters) {
          wanted.options.filter = filter_named(filter);
          cases.push_back(wanted);
        }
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
  std::vector<std::string> data_choices = data_names();
  data_choices.emplace_back("all");
  std::map<std::string, ElementType> types;
  for (ElementType const element : {ElementType::float16, ElementType::float32,
                                    ElementType::float64, ElementType::int8, ElementType::uint8}) {
    types.emplace(name_of(element), element);
  }

  CLI::App app("Times exact searches of generated data, and checks them against float64.");
  app.option_defaults()->always_capture_default();
  app.add_option("shapes", shapes, "Shapes by name, the sets standard and odd, or n,m,d,k");
  app.add_option("--data", data, "Kinds of data, with commas between")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(data_choices));
  app.add_option("--filter", filters, "Filters, with commas between")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--metric", metric, "The metric");
  app.add_option("--p", wanted.options.p, "The exponent of the minkowski metric");
  app.add_option("--type", type, "The element type")->check(CLI::IsMember(types));
  app.add_option("--memory", wanted.options.working_memory, "Working memory, such as 512MB")
      ->transform(CLI::AsSizeValue(true));
  app.add_option("--repeats", wanted.repeats, "Timed searches")->check(CLI::PositiveNumber);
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
  return combinations(wanted, shapes, data, filters);
}

} // namespace kith::benchmark
