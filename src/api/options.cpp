#include "filters/table.hpp"

#include <kith/error.hpp>
#include <kith/options.hpp>

#include <string>
#include <utility>
#include <vector>

namespace kith {
namespace {

template <class Enum>
using Names = std::vector<std::pair<Enum, std::string_view>>;

Names<Metric> const& metric_names() {
  static Names<Metric> const names = [] {
    Names<Metric> found;
    for (int i = 0; i < definition_count; ++i) {
      visit(Definition{i}, [&](auto metric) {
        if (metric.variant == Variant::plain) {
          found.emplace_back(metric.id, metric.name);
        }
      });
    }
    return found;
  }();
  return names;
}

Names<Filter> const& filter_names() {
  static Names<Filter> const names = [] {
    Names<Filter> found{{Filter::automatic, "automatic"}};
    for (FilterRow const& row : filter_table()) {
      found.emplace_back(row.id, row.name);
    }
    found.emplace_back(Filter::none, "none");
    return found;
  }();
  return names;
}

Names<Algorithm> const& algorithm_names() {
  static Names<Algorithm> const names{
      {Algorithm::automatic, "automatic"}, {Algorithm::scan, "scan"}, {Algorithm::tree, "tree"}};
  return names;
}

template <class Enum>
std::string_view name_in(Names<Enum> const& names, Enum wanted) {
  for (auto const& [value, name] : names) {
    if (value == wanted) {
      return name;
    }
  }
  return "unknown";
}

template <class Enum>
Enum named(std::string const& kind, Names<Enum> const& names, std::string_view wanted) {
  std::string choices;
  for (auto const& [value, name] : names) {
    if (name == wanted) {
      return value;
    }
    choices.append(choices.empty() ? "" : ", ").append(name);
  }
  throw Error("there is no " + kind + " \"" + std::string(wanted) + "\". Choose from " + choices +
              ".");
}

} // namespace

std::string_view name_of(Metric metric) {
  return name_in(metric_names(), metric);
}

std::string_view name_of(Filter filter) {
  return name_in(filter_names(), filter);
}

std::string_view name_of(Algorithm algorithm) {
  return name_in(algorithm_names(), algorithm);
}

Metric metric_named(std::string_view name) {
  // What SciPy, scikit-learn and vector databases call them.
  static Names<Metric> const aliases{{Metric::euclidean, "l2"},
                                     {Metric::inner_product, "ip"},
                                     {Metric::inner_product, "dot"},
                                     {Metric::manhattan, "l1"},
                                     {Metric::manhattan, "cityblock"}};
  for (auto const& [metric, alias] : aliases) {
    if (alias == name) {
      return metric;
    }
  }
  return named("metric", metric_names(), name);
}

Filter filter_named(std::string_view name) {
  return named("filter", filter_names(), name);
}

Algorithm algorithm_named(std::string_view name) {
  return named("algorithm", algorithm_names(), name);
}

} // namespace kith
