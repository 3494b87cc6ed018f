#include <kith/error.hpp>
#include <kith/options.hpp>

#include <algorithm>
#include <array>
#include <string>

namespace kith {
namespace {

// In the order of the enumerators.
constexpr std::array<std::string_view, 4> metric_names{"euclidean", "sqeuclidean", "cosine",
                                                       "inner_product"};
constexpr std::array<std::string_view, 5> filter_names{"automatic", "wgmma", "mma", "portable",
                                                       "none"};

template <class Enum, std::size_t Count>
Enum named(std::string const& kind, std::array<std::string_view, Count> const& names,
           std::string_view name) {
  auto const found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) {
    return static_cast<Enum>(found - names.begin());
  }
  std::string choices;
  for (std::string_view const choice : names) {
    choices.append(choices.empty() ? "" : ", ").append(choice);
  }
  throw Error("there is no " + kind + " \"" + std::string(name) + "\". Choose from " + choices +
              ".");
}

} // namespace

std::string_view name_of(Metric metric) {
  return metric_names.at(static_cast<std::size_t>(metric));
}

std::string_view name_of(Filter filter) {
  return filter_names.at(static_cast<std::size_t>(filter));
}

Metric metric_named(std::string_view name) {
  return named<Metric>("metric", metric_names, name);
}

Filter filter_named(std::string_view name) {
  return named<Filter>("filter", filter_names, name);
}

} // namespace kith
