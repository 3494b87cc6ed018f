#include "support/textbook.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kith::test {
namespace {

using Real = long double;
using Vector = std::vector<Real>;

Vector vector_of(PointSet const& points, std::int64_t row, Options const& options) {
  Vector vector;
  for (std::int64_t column = 0; column < points.columns(); ++column) {
    double const value = points.at(row, column);
    for (unsigned bit = 0; bit < (options.packed_bits ? 8 : 1); ++bit) {
      vector.push_back(options.packed_bits ? (static_cast<unsigned>(value) >> bit) % 2 : value);
    }
  }
  Real const sum = std::accumulate(vector.begin(), vector.end(), Real{0});
  for (Real& value : vector) {
    if (options.metric == Metric::correlation) {
      value -= sum / static_cast<Real>(vector.size());
    } else if (options.metric == Metric::jensenshannon || options.metric == Metric::hellinger) {
      value /= sum;
    }
  }
  return vector;
}

Real ratio(Real numerator, Real denominator) {
  return numerator == 0 ? 0 : numerator / denominator;
}

Real distance(Vector const& u, Vector v, Options const& options) {
  for (std::size_t i = 0; i < u.size() && !options.box.empty(); ++i) {
    Real const side = options.box[i % options.box.size()];
    v[i] = side > 0 ? u[i] + std::remainder(v[i] - u[i], side) : v[i];
  }
  auto const sum = [&](auto term) {
    return std::inner_product(u.begin(), u.end(), v.begin(), Real{0}, std::plus<>(), term);
  };
  auto const gap = [](Real a, Real b) { return std::abs(a - b); };
  auto const square = [](Real x) { return x * x; };
  auto const entropy = [](Real a, Real mean) { return a > 0 ? a * std::log(a / mean) : 0; };
  switch (options.metric) {
  case Metric::euclidean:
    return std::sqrt(sum([&](Real a, Real b) { return square(a - b); }));
  case Metric::sqeuclidean:
    return sum([&](Real a, Real b) { return square(a - b); });
  case Metric::inner_product:
    return sum(std::multiplies<>());
  case Metric::cosine:
  case Metric::correlation:
    return 1 - ratio(sum(std::multiplies<>()), std::sqrt(sum([](Real a, Real) { return a * a; }) *
                                                         sum([](Real, Real b) { return b * b; })));
  case Metric::manhattan:
    return sum(gap);
  case Metric::chebyshev:
    return std::inner_product(
        u.begin(), u.end(), v.begin(), Real{0}, [](Real a, Real b) { return std::max(a, b); }, gap);
  case Metric::minkowski:
    return std::pow(sum([&](Real a, Real b) { return std::pow(gap(a, b), Real{options.p}); }),
                    1 / Real{options.p});
  case Metric::canberra:
    return sum([&](Real a, Real b) { return ratio(gap(a, b), std::abs(a) + std::abs(b)); });
  case Metric::braycurtis:
    return ratio(sum(gap), sum([](Real a, Real b) { return std::abs(a + b); }));
  case Metric::jensenshannon:
    return std::sqrt(
        sum([&](Real a, Real b) { return entropy(a, (a + b) / 2) + entropy(b, (a + b) / 2); }) / 2);
  case Metric::hellinger:
    return std::sqrt(sum([&](Real a, Real b) { return square(std::sqrt(a) - std::sqrt(b)); }) / 2);
  case Metric::hamming:
    return sum(std::not_equal_to<>()) / static_cast<Real>(u.size());
  case Metric::jaccard:
    return ratio(sum([](Real a, Real b) { return (a != 0) != (b != 0); }),
                 sum([](Real a, Real b) { return a != 0 || b != 0; }));
  case Metric::haversine:
    break;
  }
  return 2 * std::asin(
                 std::sqrt(square(std::sin((u[0] - v[0]) / 2)) +
                           std::cos(u[0]) * std::cos(v[0]) * square(std::sin((u[1] - v[1]) / 2))));
}

} // namespace

std::vector<double> textbook_distances(PointSet const& references, PointSet const& queries,
                                       std::int64_t query, Options const& options) {
  Vector const from = vector_of(queries, query, options);
  std::vector<double> distances;
  for (std::int64_t row = 0; row < references.rows(); ++row) {
    distances.push_back(
        static_cast<double>(distance(from, vector_of(references, row, options), options)));
  }
  return distances;
}

} // namespace kith::test
