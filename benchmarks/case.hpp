#pragma once

#include "file_points.hpp"

#include <kith/element.hpp>
#include <kith/options.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace kith::benchmark {

/// n references and m queries of d coordinates, and k neighbours.
struct Shape {
  std::string name;
  std::int64_t n = 0;
  std::int64_t m = 0;
  std::int64_t d = 0;
  std::int64_t k = 0;
};

/// The shapes that a word stands for: a shape's name, a set ("standard", "odd") or "n,m,d,k".
std::vector<Shape> shapes_named(std::string const& word);

enum class Data {
  gaussian,
  uniform,  ///< In the unit cube.
  offset,   ///< Gaussian, around 1000.
  sorted,   ///< Gaussian references by distance from the centre, farthest first.
  classes,  ///< Ten overlapping classes, one after another.
  outlier,  ///< One reference at 1e20, or as far as the element type goes.
  copies,   ///< A tenth of the references and of the queries are one point.
  heavy,    ///< Student's t with 3 degrees of freedom.
  sphere,   ///< On the unit sphere.
  clusters, ///< 100 clusters, 100 times as far apart as they are wide.
  file,     ///< Case::references and Case::queries.
};

/// In the order of the enumerators.
std::vector<std::string> const& data_names();

/// One row of the table.
struct Case {
  Shape shape;
  Data data = Data::gaussian;
  std::shared_ptr<FilePoints const> references;
  std::shared_ptr<FilePoints const> queries;
  ElementType type = ElementType::float32;
  Options options;
  int repeats = 41;
  double enough_ms = 1000; ///< Ends the repeats early.
  std::int64_t checked_queries = 16;
  bool from_host = false; ///< Time the whole job, from host arrays to host arrays.
  bool profile = false;
};

} // namespace kith::benchmark
