#include "support/metric_cases.hpp"

#include <cmath>

namespace kith::test {

std::int64_t MetricCase::dimension(std::int64_t wanted) const {
  return options.metric == Metric::haversine ? 2 : wanted;
}

PointSet MetricCase::valid(PointSet const& points) const {
  Metric const metric = options.metric;
  PointSet result(options.packed_bits ? ElementType::uint8 : points.type(), points.rows(),
                  points.columns());
  result.fill([&](std::int64_t row, std::int64_t column) {
    double const value = points.at(row, column);
    if (options.packed_bits) {
      return std::fmod(std::abs(value) * 997, 256);
    }
    if (metric == Metric::jensenshannon || metric == Metric::hellinger) {
      return column == 0 && value == 0 ? 1 : std::abs(value);
    }
    if (metric == Metric::hamming || metric == Metric::jaccard) {
      return std::round(value);
    }
    return metric == Metric::haversine && column == 0 ? std::fmod(value, 1.5) : value;
  });
  return result;
}

std::vector<MetricCase> metric_cases() {
  std::vector<MetricCase> cases;
  auto const add = [&](std::string const& name, Metric metric) -> Options& {
    return cases.emplace_back(MetricCase{name, {metric}}).options;
  };
  add("euclidean", Metric::euclidean);
  add("sqeuclidean", Metric::sqeuclidean);
  add("cosine", Metric::cosine);
  add("inner_product", Metric::inner_product);
  add("manhattan", Metric::manhattan);
  add("chebyshev", Metric::chebyshev);
  add("minkowski_1_5", Metric::minkowski).p = 1.5;
  add("minkowski_20", Metric::minkowski).p = 20;
  add("correlation", Metric::correlation);
  add("canberra", Metric::canberra);
  add("braycurtis", Metric::braycurtis);
  add("jensenshannon", Metric::jensenshannon);
  add("hellinger", Metric::hellinger);
  add("hamming", Metric::hamming);
  add("jaccard", Metric::jaccard);
  add("packed_hamming", Metric::hamming).packed_bits = true;
  add("packed_jaccard", Metric::jaccard).packed_bits = true;
  add("haversine", Metric::haversine);
  add("periodic_euclidean", Metric::euclidean).box = {2.5};
  add("periodic_sqeuclidean", Metric::sqeuclidean).box = {2.5};
  add("periodic_manhattan", Metric::manhattan).box = {2.5};
  add("periodic_chebyshev", Metric::chebyshev).box = {2.5};
  add("periodic_minkowski", Metric::minkowski).box = {2.5};
  cases.back().options.p = 3;
  return cases;
}

} // namespace kith::test
