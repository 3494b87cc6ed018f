#include "tree_case.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <sstream>
#include <stdexcept>

namespace kith::benchmark {
namespace {

template <class Value>
Value const& find(std::map<std::string, Value> const& choices, std::string const& name) {
  if (choices.count(name) == 0) {
    std::string names;
    for (auto const& choice : choices) {
      names += (names.empty() ? "" : ", ") + choice.first;
    }
    throw std::invalid_argument("\"" + name + "\" is none of " + names + ".");
  }
  return choices.at(name);
}

} // namespace

TreeCase parse_tree_case(std::string const& settings) {
  TreeCase wanted;
  std::string value;
  auto const count = [&] { return std::max(std::llround(std::stod(value)), 1LL); };
  std::map<std::string, std::function<void()>> const setters{
      {"n", [&] { wanted.n = count(); }},
      {"m", [&] { wanted.m = count(); }},
      {"d", [&] { wanted.d = count(); }},
      {"k", [&] { wanted.k = count(); }},
      {"radius", [&] { wanted.radius = std::stod(value); }},
      {"data", [&] { wanted.data = value; }},
      {"float64", [&] { wanted.float64 = true; }},
      {"metric", [&] { wanted.options.metric = metric_named(value); }},
      {"p", [&] { wanted.options.p = std::stod(value); }},
      {"box", [&] { wanted.options.box = {std::stod(value)}; }},
      {"algorithm", [&] { wanted.options.algorithm = algorithm_named(value); }},
      {"repeats", [&] { wanted.repeats = static_cast<int>(count()); }},
      {"profile", [&] { wanted.profile = true; }}};
  std::istringstream stream(settings);
  for (std::string setting; std::getline(stream, setting, ',');) {
    value = setting.substr(setting.find('=') + 1);
    find(setters, setting.substr(0, setting.find('=')))();
  }
  return wanted;
}

std::vector<double> generate(TreeCase const& wanted, std::int64_t count, unsigned seed) {
  std::int64_t row = 0;
  std::int64_t axis = 0;
  auto const d = static_cast<double>(wanted.d);
  auto const side = std::llround(std::ceil(std::pow(static_cast<double>(count), 1 / d)));
  // Each turns a uniform number into a coordinate.
  std::map<std::string, std::function<double(double)>> const kinds{
      {"uniform", [](double u) { return u; }},
      {"copies", [&](double u) { return row % 10 == 0 ? 0.5 : u; }},
      {"outlier", [&](double u) { return row == 0 ? 1e9 : u; }},
      {"line", [&](double u) { return axis == 0 ? u : 0.25; }},
      {"plane", [&](double u) { return axis < 2 ? u : 0.25; }},
      {"dense", [&](double u) { return row % 2 == 0 ? u : 0.3 + u * std::pow(1e-6, 1 / d); }},
      {"survey", [](double u) { return 5e6 + std::round(u * 1e5) / 1e3; }},
      {"sites", [&](double u) { return static_cast<double>(row % 2) * 5e6 + u; }},
      {"clumps",
       [&](double u) { return std::sin(static_cast<double>(row % 100 * 3 + axis)) + u * 1e-10; }},
      {"cusp", [](double u) { return std::pow(2 * u - 1, 5); }},
      {"lattice", [&](double) {
         return static_cast<double>(row / std::llround(std::pow(side, axis)) % side);
       }}};
  auto const& kind = find(kinds, wanted.data);
  std::mt19937_64 random(seed);
  std::vector<double> values;
  values.reserve(static_cast<std::size_t>(count * wanted.d));
  for (row = 0; row < count; ++row) {
    for (axis = 0; axis < wanted.d; ++axis) {
      values.push_back(kind(static_cast<double>(random() >> 11U) * 0x1p-53));
    }
  }
  return values;
}

} // namespace kith::benchmark
