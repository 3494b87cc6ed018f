#include "ranking.hpp"
#include "support/generate.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace kith::test {
namespace {

constexpr std::int64_t n = 12'007;
constexpr std::int64_t m = 33;
constexpr std::int64_t k = 7;

/// The first k of each row, padded.
Rows first_k(Rows rows) {
  for (auto& row : rows) {
    row.resize(k, {-1, HUGE_VAL});
  }
  return rows;
}

/// Every ninth row becomes the same point.
PointSet with_copies(PointSet points) {
  points.fill([&](std::int64_t row, std::int64_t column) {
    return row % 9 == 4 ? 1 : points.at(row, column);
  });
  return points;
}

class Restricted : public ::testing::Test {
protected:
  std::vector<std::int64_t> draw(std::int64_t count, std::int64_t low, std::int64_t high) {
    std::vector<std::int64_t> values;
    for (std::int64_t i = 0; i < count; ++i) {
      values.push_back(random.between(low, high));
    }
    return values;
  }

  static Rows eligible(Answer const& ranking, Restriction const& with, double radius = HUGE_VAL) {
    std::set<std::int64_t> const allowed =
        with.allowed ? std::set(with.allowed->begin(), with.allowed->end())
                     : std::set<std::int64_t>();
    return select(ranking, [&](std::size_t query, std::int64_t index, double at) {
      return at <= radius && (!with.allowed || allowed.count(index) > 0) &&
             (with.groups == Groups::all ||
              (with.reference_groups[static_cast<std::size_t>(index)] ==
               with.query_groups[query]) == (with.groups == Groups::own));
    });
  }

  /// Returns how many queries the filter answered at once.
  std::int64_t check(Restriction const& restriction) {
    std::int64_t const before = index.statistics().first_round;
    EXPECT_EQ(rows_of(index.search({}, points_of(queries), k, restriction)),
              first_k(eligible(ranking, restriction)));
    std::int64_t const filtered = index.statistics().first_round - before;
    EXPECT_TRUE(rows_of(index.radius({}, points_of(queries), 2.5, restriction)) ==
                eligible(ranking, restriction, 2.5));
    return filtered;
  }

  Random random{5};
  PointSet references = with_copies(gaussian(ElementType::float32, n, 10, 1));
  PointSet queries = with_copies(gaussian(ElementType::float32, m, 10, 2));
  Answer ranking = oracle::search(references, queries, n);
  /// Left to itself, it would search so few references without a filter.
  static Options filtered() {
    Options options{Metric::euclidean,
                    Index<float>({}, RowSource{ElementType::float32, 1, 1}).filter()};
    options.algorithm = Algorithm::scan;
    return options;
  }
  Index<double> index{{}, points_of(references), filtered()};
};

TEST_F(Restricted, AllowListOfAnySize) {
  for (std::int64_t const size : {0, 3, 100, 1500, 30'000}) {
    std::int64_t const filtered = check({draw(size, 0, n - 1)});
    EXPECT_GE(filtered, size > 1000 ? m - 3 : 0) << size;
  }
}

TEST_F(Restricted, OwnAndOtherGroups) {
  for (Groups const rule : {Groups::own, Groups::others}) {
    for (std::int64_t const groups : {1, 5, 3000}) {
      // Some queries are in a group that has no references.
      Restriction restriction{{}, rule, draw(n, 1, groups), draw(m, 0, groups)};
      EXPECT_GE(check(restriction), groups == 5 ? m / 2 : 0);
      std::sort(restriction.reference_groups.begin(), restriction.reference_groups.end());
      check(restriction);
      restriction.allowed = draw(n / 2, 0, n - 1);
      check(restriction);
    }
  }
}

TEST_F(Restricted, SelfSearchInBatches) {
  PointSet const points = references.slice(0, 900);
  Options options;
  options.working_memory = 150'000;
  Index<double> const small({}, points_of(points), options);
  for (Groups const rule : {Groups::own, Groups::others}) {
    Restriction restriction{{}, rule, draw(900, -60, 60)};
    Rows const found = rows_of(small.search({}, k, Self::exclude, restriction));
    restriction.query_groups = restriction.reference_groups;
    EXPECT_EQ(found, first_k(eligible(oracle::search(points, 899, Self::exclude), restriction)));
  }
}

TEST_F(Restricted, PaddingIsFarthestInEveryMetric) {
  PointSet const points(ElementType::float32, {{1, 0}, {0, 1}});
  for (Metric const metric : {Metric::inner_product, Metric::haversine}) {
    Rows const found =
        rows_of(Index<double>({}, points_of(points), {metric})
                    .search({}, points_of(points), 2, {std::vector<std::int64_t>{1}}));
    EXPECT_EQ(found[0][1].first, -1);
    EXPECT_EQ(found[0][1].second, metric == Metric::inner_product ? -HUGE_VAL : HUGE_VAL);
  }
}

TEST_F(Restricted, RefusesWhatDoesNotFit) {
  auto const refused = [&](char const* words, Restriction const& restriction) {
    expect_error(words, [&] { index.search({}, points_of(queries), k, restriction); });
  };
  refused("index 12007", {draw(1, n, n)});
  refused("2 group ids for 12007 references", {{}, Groups::own, draw(2, 0, 1), draw(m, 0, 1)});
  refused("0 group ids for 33 queries", {{}, Groups::own, draw(n, 0, 1)});
  refused("no rule", {{}, Groups::all, draw(n, 0, 1), draw(m, 0, 1)});
  expect_error("cannot come first", [&] { index.search({}, k, Self::first, {draw(9, 0, 9)}); });
}

} // namespace
} // namespace kith::test
