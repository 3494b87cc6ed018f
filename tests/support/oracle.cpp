#include "support/oracle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace kith::test::oracle {
namespace {

constexpr std::size_t lanes = 8;

/// Padded with zeros, which change no sum, to a multiple of `lanes`.
using Vector = std::vector<double>;

/// The sum of (a - b)^2 or of a * b, in the order that defines a key.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__HIP__)
// Without the instruction, each std::fma is a library call and the tests take ten times as long.
__attribute__((target_clones("fma", "default")))
#endif
double
total(Vector const& a, Vector const& b, bool of_differences) {
  std::array<double, lanes> s{};
  for (std::size_t i = 0; i < a.size(); i += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      double const x = a[i + lane];
      double const y = b[i + lane];
      s[lane] = of_differences ? std::fma(x - y, x - y, s[lane]) : std::fma(x, y, s[lane]);
    }
  }
  return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

/// The unit vector, or an empty one if there is no direction.
Vector direction(Vector vector) {
  double largest = 0;
  for (double const value : vector) {
    largest = std::max(largest, std::abs(value));
  }
  if (largest == 0) {
    return {};
  }
  // A power of two changes no digit, and keeps the squares in range.
  for (double& value : vector) {
    value = std::ldexp(value, -std::ilogb(largest));
  }
  double const norm = std::sqrt(total(vector, vector, false));
  for (double& value : vector) {
    value /= norm;
  }
  return vector;
}

std::vector<Vector> vectors_of(PointSet const& points, Metric metric) {
  std::size_t const length = (static_cast<std::size_t>(points.columns()) + lanes - 1) / lanes;
  std::vector<Vector> vectors;
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    Vector vector(length * lanes);
    for (std::int64_t column = 0; column < points.columns(); ++column) {
      vector[static_cast<std::size_t>(column)] = points.at(row, column);
    }
    vectors.push_back(metric == Metric::cosine ? direction(std::move(vector)) : std::move(vector));
  }
  return vectors;
}

double key_of(Vector const& query, Vector const& reference, Metric metric) {
  if (metric == Metric::inner_product) {
    return -total(query, reference, false);
  }
  if (metric == Metric::cosine) {
    return query.empty() || reference.empty() ? 1 : 0.5 * total(query, reference, true);
  }
  return total(query, reference, true);
}

double distance_of(double key, Metric metric) {
  if (metric == Metric::euclidean) {
    return std::sqrt(key);
  }
  return metric == Metric::inner_product ? -key : key;
}

Answer nearest(std::vector<Vector> const& references, std::vector<Vector> const& queries,
               std::int64_t k, Metric metric, std::optional<Self> self) {
  Answer answer{k, {}, {}, false};
  std::vector<std::pair<double, std::size_t>> pairs(references.size());
  for (std::size_t query = 0; query < queries.size(); ++query) {
    for (std::size_t reference = 0; reference < references.size(); ++reference) {
      pairs[reference] = {key_of(queries[query], references[reference], metric), reference};
    }
    if (self) {
      std::swap(pairs[0], pairs[query]);
    }
    auto const first = pairs.begin() + (self == Self::exclude ? 1 : 0);
    std::partial_sort(pairs.begin() + (self ? 1 : 0), first + k, pairs.end());
    for (auto pair = first; pair != first + k; ++pair) {
      answer.distances.push_back(distance_of(pair->first, metric));
      answer.indices.push_back(static_cast<std::int64_t>(pair->second));
    }
  }
  return answer;
}

} // namespace

Answer search(PointSet const& references, PointSet const& queries, std::int64_t k, Metric metric) {
  return nearest(vectors_of(references, metric), vectors_of(queries, metric), k, metric, {});
}

Answer search(PointSet const& references, std::int64_t k, Self self, Metric metric) {
  auto const vectors = vectors_of(references, metric);
  return nearest(vectors, vectors, k, metric, self);
}

} // namespace kith::test::oracle
