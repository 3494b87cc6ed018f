#include "case.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace kith::benchmark {
namespace {

std::vector<Shape> standard_shapes() {
  return {{"small", 16'384, 4'096, 128, 16},      {"base", 1'000'000, 10'000, 128, 10},
          {"k100", 1'000'000, 10'000, 128, 100},  {"k1024", 1'000'000, 10'000, 128, 1024},
          {"long", 10'000'000, 10'000, 96, 10},   {"wide", 1'000'000, 10'000, 768, 10},
          {"gist", 1'000'000, 1'000, 960, 100},   {"images", 60'000, 10'000, 784, 10},
          {"narrow", 1'000'000, 100'000, 20, 16}, {"one", 10'000'000, 1, 128, 10},
          {"few", 10'000'000, 32, 128, 10}};
}

/// Sizes that fit no tile, to show what tuning to the standard set would hide.
std::vector<Shape> odd_shapes() {
  return {{"odd-small", 9'001, 1'777, 61, 7},      {"odd-base", 1'183'514, 9'973, 100, 13},
          {"odd-k1", 777'777, 20'011, 254, 1},     {"odd-k300", 654'321, 5'003, 200, 300},
          {"odd-long", 5'000'011, 3'001, 50, 25},  {"odd-wide", 290'001, 2'503, 1'537, 20},
          {"odd-narrow", 300'007, 150'001, 11, 5}, {"odd-few", 3'333'333, 7, 385, 50},
          {"odd-batch", 2'000'003, 200, 300, 10},  {"odd-many", 2'003, 500'009, 33, 3}};
}

} // namespace

std::vector<Shape> shapes_named(std::string const& word) {
  if (word == "standard" || word == "odd") {
    return word == "odd" ? odd_shapes() : standard_shapes();
  }
  std::string names = "standard, odd";
  for (auto const& set : {standard_shapes(), odd_shapes()}) {
    for (Shape const& shape : set) {
      if (shape.name == word) {
        return {shape};
      }
      names += ", " + shape.name;
    }
  }
  std::string numbers = word;
  std::replace(numbers.begin(), numbers.end(), ',', ' ');
  std::istringstream stream(numbers);
  Shape shape{"custom"};
  if (!(stream >> shape.n >> shape.m >> shape.d >> shape.k) || !stream.eof() ||
      std::min({shape.n, shape.m, shape.d, shape.k}) < 1) {
    throw std::invalid_argument("there is no shape \"" + word +
                                "\". Give four positive numbers n,m,d,k or one of " + names + ".");
  }
  return {shape};
}

std::vector<std::string> const& data_names() {
  static std::vector<std::string> const names{"gaussian", "uniform",  "offset", "sorted",
                                              "classes",  "outlier",  "copies", "heavy",
                                              "sphere",   "clusters", "file"};
  return names;
}

} // namespace kith::benchmark
