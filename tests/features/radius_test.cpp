#include "ranking.hpp"
#include "support/generate.hpp"

#include <cmath>

namespace kith::test {
namespace {

constexpr ElementType float32 = ElementType::float32;

std::vector<std::int64_t> sizes_of(Rows const& rows) {
  std::vector<std::int64_t> sizes;
  for (auto const& row : rows) {
    sizes.push_back(static_cast<std::int64_t>(row.size()));
  }
  return sizes;
}

// From no neighbours to all of them, which takes every round and a second pass for room.
TEST(Radius, FindsWhatTheOracleDoesAtAnySize) {
  PointSet const references = gaussian(float32, 20'011, 9, 1);
  PointSet const queries = gaussian(float32, 30, 9, 2);
  Answer const ranking = oracle::search(references, queries, references.rows());
  for (std::size_t const memory : {0UL, 300'000UL}) {
    Options options;
    options.working_memory = memory;
    Index<double> const index({}, points_of(references), options);
    for (double const radius : {0.0, 1.5, 3.0, HUGE_VAL}) {
      Rows const expected = select(ranking, [&](auto, auto, double at) { return at <= radius; });
      EXPECT_TRUE(rows_of(index.radius({}, points_of(queries), radius)) == expected) << radius;
      EXPECT_EQ(on_host(index.count({}, points_of(queries), radius)), sizes_of(expected));
    }
  }
}

TEST(Radius, IncludesExactlyTheDistanceGiven) {
  PointSet const references = gaussian(ElementType::float64, 3000, 5, 1);
  PointSet const queries = gaussian(ElementType::float64, 40, 5, 2);
  for (Metric const metric : {Metric::euclidean, Metric::cosine, Metric::inner_product}) {
    Answer const ranking = oracle::search(references, queries, 41, metric);
    double const inward = metric == Metric::inner_product ? HUGE_VAL : 0;
    std::vector<double> at;
    std::vector<double> short_of;
    for (std::size_t query = 0; query < 40; ++query) {
      at.push_back(ranking.distances[query * 41 + query]);
      short_of.push_back(std::nextafter(at.back(), inward));
    }
    Index<double> const index({}, points_of(references), {metric});
    auto const with = on_host(index.count({}, points_of(queries), at));
    auto const without = on_host(index.count({}, points_of(queries), short_of));
    for (std::size_t query = 0; query < 40; ++query) {
      EXPECT_EQ(with[query], query + 1);
      EXPECT_EQ(without[query], query);
    }
  }
}

TEST(Radius, LeavesOutOrPutsFirstThePointItself) {
  PointSet const points = grid(float32, 700, 3, 1, 6);
  Options options;
  options.index_offset = 1LL << 33;
  Index<double> const index({}, points_of(points), options);
  for (Self const self : {Self::exclude, Self::first}) {
    Rows const expected =
        select(oracle::search(points, 699, self).with_offset(*options.index_offset),
               [](auto, auto, double at) { return at <= 1; });
    EXPECT_TRUE(rows_of(index.radius({}, 1.0, self)) == expected);
    EXPECT_EQ(on_host(index.count({}, 1.0, self)), sizes_of(expected));
  }
}

TEST(Radius, RefusesAKeyThatOverflowsWhereItMayBeWithin) {
  PointSet const near = gaussian(ElementType::float64, 3000, 3, 1);
  PointSet far = near.slice(0, 2);
  far.set(1, 0, 1e200);
  Index<double> const index({}, points_of(near));
  EXPECT_EQ(on_host(index.count({}, points_of(near).slice(0, 1), 1e300)),
            std::vector<std::int64_t>{3000});
  EXPECT_EQ(on_host(index.count({}, points_of(far), 1e100)), (std::vector<std::int64_t>{3000, 0}));
  expect_error("overflows", [&] { index.count({}, points_of(far), 1e300); });
  expect_error("overflows",
               [&] { Index<double>({}, points_of(far)).radius({}, points_of(near), 1e300); });
}

TEST(Radius, TakesNoQueriesAndRefusesBadRadii) {
  PointSet const points = gaussian(float32, 5, 2, 1);
  Index<double> const index({}, points_of(points));
  EXPECT_EQ(rows_of(index.radius({}, points_of(points).slice(0, 0), 1.0)), Rows());
  expect_error("cannot be -1", [&] { index.radius({}, -1.0); });
  expect_error("cannot be nan", [&] { index.count({}, std::nan("")); });
  expect_error("2 radii for 5 queries", [&] { index.radius({}, std::vector{1.0, 2.0}); });
}

TEST(Radius, AFloat32DistanceFindsItsOwnNeighbourAgain) {
  PointSet const references = gaussian(ElementType::float32, 300, 5, 1);
  PointSet const queries = gaussian(ElementType::float32, 200, 5, 2);
  for (Metric const metric : {Metric::euclidean, Metric::cosine, Metric::inner_product}) {
    Index<float> const index({}, points_of(references), {metric});
    std::vector<float> radii = on_host(index.search({}, points_of(queries), 1).distances);
    auto const found = [&](Radii const& within) {
      auto const counts = on_host(index.count({}, points_of(queries), within));
      return std::count(counts.begin(), counts.end(), 1);
    };
    EXPECT_EQ(found(radii), 200);
    EXPECT_LT(found(std::vector<double>(radii.begin(), radii.end())), 150);
    for (float& radius : radii) {
      radius = std::nextafter(radius, metric == Metric::inner_product ? HUGE_VALF : 0);
    }
    EXPECT_EQ(found(radii), 0);
  }
}

TEST(Radius, BeyondHalfTheBoxNeedsAChoiceOfImages) {
  PointSet const points(ElementType::float64, {{0, 0}, {2, 0}});
  Options options;
  options.box = {4, 0};
  auto const count = [&](double radius) {
    return on_host(Index<double>({}, points_of(points), options).count({}, radius)).front();
  };
  EXPECT_EQ(count(2), 1);
  expect_error("--images nearest", [&] { count(2.1); });
  options.metric = Metric::sqeuclidean;
  EXPECT_EQ(count(4), 1);
  expect_error("--images nearest", [&] { count(4.1); });
  options.images = Images::nearest;
  EXPECT_EQ(count(100), 1);
  options.images = Images::all;
  EXPECT_EQ(count(16), 4);
}

} // namespace
} // namespace kith::test
