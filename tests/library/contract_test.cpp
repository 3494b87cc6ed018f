// Small cases whose answers can be worked out by hand, each of a kind that programs get wrong.
#include "fixture.hpp"

#include <cmath>

namespace kith::test {
namespace {

TEST_P(Search, LargeCoordinatesDoNotCancel) {
  PointSet const references(float32, {{10000, 0}, {10000.5, 0}, {10001, 0}});
  EXPECT_TRUE(same(search(references, PointSet(float32, {{10000.875, 0}}), 3),
                   {3, {2, 1, 0}, {0.125, 0.375, 0.875}}));
}

TEST_P(Search, Float64KeepsItsPrecision) {
  PointSet const references(float64, {{1 + 2e-12}, {1 + 1e-12}});
  EXPECT_EQ(search(references, PointSet(float64, {{1}}), 2).indices, (Indices{1, 0}));
}

TEST_P(Search, EachMetricReportsItsOwnDistance) {
  PointSet const references(float32, {{3, 4}, {0, 2}, {-8, 0}});
  PointSet const origin(float32, 1, 2);
  PointSet const up(float32, {{0, 7}});
  EXPECT_TRUE(same(search(references, origin, 3), {3, {1, 0, 2}, {2, 5, 8}}));
  options.metric = Metric::sqeuclidean;
  EXPECT_TRUE(same(search(references, origin, 3), {3, {1, 0, 2}, {4, 25, 64}}));
  options.metric = Metric::inner_product;
  EXPECT_TRUE(same(search(references, up, 3), {3, {0, 1, 2}, {28, 14, 0}}));
  options.metric = Metric::cosine;
  float32_distances = true;
  EXPECT_TRUE(same(search(references, up, 3), {3, {1, 0, 2}, {0, 0.2, 1}}));
}

TEST_P(Search, EqualKeysGoByIndex) {
  PointSet const references(int8, {{2, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 0}});
  EXPECT_EQ(search(references, PointSet(int8, 1, 2), 3).indices, (Indices{1, 2, 3}));
}

TEST_P(Search, SelfIsFoundByIndexAmongEqualPoints) {
  PointSet const equal(float32, 3, 2);
  EXPECT_EQ(search(equal, 2, Self::exclude).indices, (Indices{1, 2, 0, 2, 0, 1}));
  EXPECT_EQ(search(equal, 1, Self::exclude).indices, (Indices{1, 0, 0}));
  EXPECT_EQ(search(equal, 2, Self::first).indices, (Indices{0, 1, 1, 0, 2, 0}));
}

TEST_P(Search, ZeroVectorIsAtCosineDistanceOneFromEverything) {
  options.metric = Metric::cosine;
  PointSet const points(float32, {{-1, 0}, {0, 0}, {5, 0}});
  EXPECT_TRUE(same(search(points, points, 3),
                   {3, {0, 1, 2, 0, 1, 2, 2, 1, 0}, {0, 1, 2, 1, 1, 1, 0, 1, 2}}));
  EXPECT_TRUE(same(search(points, 1, Self::first), {1, {0, 1, 2}, {0, 1, 0}}));
}

TEST_P(Search, CosineKeepsTheDirectionOfTinyAndHugeVectors) {
  options.metric = Metric::cosine;
  PointSet const references = gaussian(float64, many, 9, 1);
  PointSet const queries = gaussian(float64, 9, 9, 2);
  auto const rescaled = [](PointSet points) {
    points.fill([&](std::int64_t row, std::int64_t column) {
      return points.at(row, column) * std::pow(1e200, static_cast<double>(row % 3 - 1));
    });
    return points;
  };
  Answer const expected = oracle::search(references, queries, 5, Metric::cosine);
  Answer const found = search(rescaled(references), rescaled(queries), 5);
  ASSERT_EQ(found.indices, expected.indices);
  for (std::size_t i = 0; i < found.distances.size(); ++i) {
    EXPECT_NEAR(found.distances[i], expected.distances[i], 1e-14);
  }
}

TEST_P(Search, PointIsAtZeroFromItself) {
  PointSet const references = gaussian(float32, many, 20, 1, 1, 1e5);
  for (Metric const metric : {Metric::euclidean, Metric::cosine}) {
    options.metric = metric;
    EXPECT_TRUE(
        same(search(references, references.slice(7, 4), 1), {1, {7, 8, 9, 10}, {0, 0, 0, 0}}));
  }
}

TEST_P(Search, AnswerDoesNotDependOnTheBatch) {
  PointSet const references = gaussian(float32, many, 12, 1);
  PointSet const queries = gaussian(float32, 1000, 12, 2);
  Answer const together = search(references, queries, 10);
  for (std::int64_t const query : {0, 500, 999}) {
    EXPECT_TRUE(same(search(references, queries.slice(query, 1), 10), together.slice(query, 1)));
  }
}

TEST_P(Search, KHasNoCap) {
  PointSet const queries = gaussian(float32, 3, 8, 2);
  EXPECT_TRUE(is_exact(gaussian(float32, 5 * many, 8, 1), queries, 5000));
  EXPECT_TRUE(is_exact(gaussian(float32, many, 8, 1), queries, many));
}

TEST_P(Search, IndicesHave64Bits) {
  options.index_offset = (std::int64_t{1} << 40) - 100;
  EXPECT_TRUE(is_exact(gaussian(float32, many, 8, 1), gaussian(float32, 20, 8, 2), 10));
  EXPECT_TRUE(is_exact(grid(uint8, 300, 2, 1, 5), 20, Self::exclude));
  EXPECT_TRUE(is_exact(grid(uint8, 300, 2, 1, 5), 20, Self::first));
}

TEST_P(Search, NoQueriesGiveNoRows) {
  EXPECT_TRUE(same(search(gaussian(float32, many, 4, 1), PointSet(float32, 0, 4), 3), {3, {}, {}}));
}

} // namespace
} // namespace kith::test
