#include "ranking.hpp"
#include "support/generate.hpp"
#include "support/metric_cases.hpp"
#include "support/textbook.hpp"

#include <algorithm>
#include <cmath>

namespace kith::test {
namespace {

constexpr ElementType float32 = ElementType::float32;
constexpr ElementType float64 = ElementType::float64;

Answer search(PointSet const& references, PointSet const& queries, std::int64_t k,
              Options const& options) {
  return answer_of(
      Index<double>({}, points_of(references), options).search({}, points_of(queries), k));
}

class EveryMetric : public ::testing::TestWithParam<MetricCase> {
protected:
  static PointSet points(ElementType type, std::int64_t rows, std::int64_t columns,
                         std::uint64_t seed, double scale = 1) {
    return GetParam().valid(gaussian(type, rows, GetParam().dimension(columns), seed, scale));
  }
  Options options = GetParam().options;
};

TEST_P(EveryMetric, AgreesWithTheTextbook) {
  for (auto const& [type, scale] : {std::pair{float64, 1.0}, {float32, 1e-30}, {float32, 1e30}}) {
    if (scale > 1 && (options.metric == Metric::haversine || !options.box.empty())) {
      continue; // At that size, an angle or a place in a box has no digits left.
    }
    PointSet const references = points(type, 400, 19, 1, scale);
    PointSet const queries = points(type, 4, 19, 2, scale);
    Answer const found = search(references, queries, 9, options);
    for (std::int64_t query = 0; query < queries.rows(); ++query) {
      std::vector<double> const expected = textbook_distances(references, queries, query, options);
      std::vector<double> ranked = expected;
      std::sort(ranked.begin(), ranked.end());
      if (options.metric == Metric::inner_product) {
        std::reverse(ranked.begin(), ranked.end());
      }
      Answer const row = found.slice(query, 1);
      for (std::size_t rank = 0; rank < row.indices.size(); ++rank) {
        double const tolerance = 1e-12 * std::abs(ranked[rank]);
        ASSERT_NEAR(row.distances[rank], ranked[rank], tolerance) << scale;
        ASSERT_NEAR(expected[static_cast<std::size_t>(row.indices[rank])], ranked[rank], tolerance);
      }
    }
  }
}

TEST_P(EveryMetric, FilterChangesNothing) {
  options.algorithm = Algorithm::scan;
  options.images = Images::nearest;
  options.filter = Index<float>({}, points_of(points(float32, 1, 5, 1)), options).filter();
  Options unfiltered = options;
  unfiltered.filter = Filter::none;
  for (auto const& [type, columns] :
       {std::pair{float32, 21}, {float64, 5}, {ElementType::float16, 40}}) {
    PointSet references = points(type, 3001, columns, 1);
    if (type != ElementType::float16) {
      references.set(77, 1, 1e30);
      references.set(78, 1, 1e-40);
    }
    PointSet const queries = points(type, 67, columns, 2);
    Index<double> const index({}, points_of(references), options);
    Answer const expected = search(references, queries, 12, unfiltered);
    EXPECT_TRUE(same(answer_of(index.search({}, points_of(queries), 12)), expected));
    EXPECT_GE(index.statistics().first_round, 55);

    std::vector<double> radii;
    for (std::int64_t query = 0; query < queries.rows(); ++query) {
      radii.push_back(expected.slice(query, 1).distances.back());
    }
    Rows within = rows_of(index.radius({}, points_of(queries), radii));
    for (auto& row : within) {
      ASSERT_GE(row.size(), 12U);
      EXPECT_EQ(row.back().second, row[11].second);
      row.resize(12);
    }
    EXPECT_EQ(within, select(expected, [](auto...) { return true; }));
  }
}

TEST_P(EveryMetric, PutsAPointFirstAtItsOwnDistance) {
  PointSet const references = points(float64, 50, 30, 1);
  Answer const found =
      answer_of(Index<double>({}, points_of(references), options).search({}, 1, Self::first));
  for (std::int64_t row = 0; row < references.rows(); ++row) {
    PointSet const point = references.slice(row, 1);
    EXPECT_TRUE(same(found.slice(row, 1), search(point, point, 1, options).with_offset(row)));
  }
}

INSTANTIATE_TEST_SUITE_P(Metrics, EveryMetric, ::testing::ValuesIn(metric_cases()),
                         ::testing::PrintToStringParamName());

TEST(Metrics, ConstantRowHasNoCorrelation) {
  PointSet const references(float64, {{0.1, 0.1, 0.1}, {1, 2, 3}, {3, 2, 1}});
  Answer const found = search(references, references.slice(0, 2), 3, {Metric::correlation});
  EXPECT_EQ(found.indices, (std::vector<std::int64_t>{0, 1, 2, 1, 0, 2}));
  EXPECT_EQ(found.slice(0, 1).distances, std::vector<double>(3, 1));
  EXPECT_EQ(found.distances[3], 0);
}

TEST(Metrics, MinkowskiMeetsItsSpecialCases) {
  PointSet const points = gaussian(float32, 300, 7, 1);
  Options options{Metric::minkowski};
  for (auto const& [p, metric] :
       {std::pair{1.0, Metric::manhattan}, {2, Metric::euclidean}, {HUGE_VAL, Metric::chebyshev}}) {
    options.p = p;
    EXPECT_TRUE(same(search(points, points, 5, options), search(points, points, 5, {metric})));
  }
}

TEST(Metrics, BoxWrapsPointsOnAndPastItsEdge) {
  Options options;
  options.box = {10, 0};
  Answer const found = search(PointSet(float64, {{9.9, 0}, {10, 0}, {-1e-9, 0}, {0, 9.9}, {0, 0}}),
                              PointSet(float64, {{0, 0}}), 5, options);
  EXPECT_EQ(found.indices, (std::vector<std::int64_t>{1, 4, 2, 0, 3}));
  EXPECT_EQ(found.distances, (std::vector<double>{0, 0, 1e-9, 10 - 9.9, 9.9}));
}

TEST(Metrics, DifferenceThatOverflowsInABoxIsAnError) {
  PointSet const points(float64, {{1e308, 0}, {-1e308, 1}});
  for (MetricCase const& metric : metric_cases()) {
    if (!metric.options.box.empty()) {
      expect_error("overflows", [&] { search(points, points, 2, metric.options); });
    }
  }
}

TEST(Metrics, BrayCurtisAtItsExtremes) {
  PointSet const references(float64, {{1e308, 1e308}, {1, 2}, {-1, -2}});
  PointSet const query = references.slice(1, 1);
  EXPECT_EQ(search(references, query, 2, {Metric::braycurtis}).distances,
            (std::vector<double>{0, 1}));
  expect_error("minus the other", [&] { search(references, query, 3, {Metric::braycurtis}); });
}

TEST(Metrics, RefuseWhatTheyAreNotDefinedFor) {
  PointSet const good(float64, {{1, 2}, {0.5, 4}});
  auto const refused = [&](char const* words, PointSet const& bad, Options const& options) {
    expect_error(words, [&] { search(bad, good, 1, options); });
    expect_error(words, [&] { search(good, bad, 1, options); });
  };
  refused("row 1, column 0: the latitude", {float64, {{1, 2}, {48.1, 11.6}}}, {Metric::haversine});
  refused("columns", {float64, {{1, 1, 1}}}, {Metric::haversine});
  for (Metric const metric : {Metric::jensenshannon, Metric::hellinger}) {
    refused("row 0, column 1: the value is negative", {float64, {{2, -1}}}, {metric});
    refused("sum of this row is zero", {float64, {{0, 0}}}, {metric});
  }
  for (MetricCase const& metric : metric_cases()) {
    if (!metric.options.packed_bits) {
      refused("row 1, column 1: the value is NaN", {float64, {{1, 1}, {1, NAN}}}, metric.options);
    }
  }
  Options options{Metric::minkowski};
  options.p = 0.5;
  refused("at least 1", good, options);
  options = {Metric::hamming};
  options.packed_bits = true;
  refused("must be uint8", PointSet(ElementType::uint8, 1, 2), options);
  options = {Metric::cosine};
  options.box = {1};
  refused("does not take a periodic box", good, options);
  options = {};
  options.box = {1, 2, 3};
  refused("3 sides", good, options);
  options.box = {-1};
  refused("positive length", good, options);
}

} // namespace
} // namespace kith::test
