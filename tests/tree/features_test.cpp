#include "compare.hpp"
#include "support/metric_cases.hpp"

#include <kith/error.hpp>

#include <cmath>

namespace kith::test {
namespace {

bool has_tree(Metric metric) {
  return metric == Metric::euclidean || metric == Metric::sqeuclidean ||
         metric == Metric::manhattan || metric == Metric::chebyshev ||
         metric == Metric::minkowski || metric == Metric::haversine;
}

std::string error_of(Trial const& trial, Algorithm algorithm) {
  try {
    trial.run(algorithm);
  } catch (Error const& error) {
    return error.what();
  }
  return "none";
}

TEST(TreeMetrics, AgreeOrAreRefused) {
  for (MetricCase const& metric : metric_cases()) {
    for (ElementType const type : {float32, float64}) {
      Trial trial(metric.valid(gaussian(type, 700, metric.dimension(3), 1)));
      trial.options = metric.options;
      if (!has_tree(metric.options.metric)) {
        EXPECT_NE(error_of(trial, Algorithm::tree).find("Use the scan"), std::string::npos);
        continue;
      }
      EXPECT_TRUE(trial.agrees()) << metric;
      trial.queries = metric.valid(gaussian(type, 100, metric.dimension(3), 2, 2));
      EXPECT_TRUE(trial.agrees()) << metric;
      EXPECT_TRUE(trial.agrees_within(0.1)) << metric;
      trial.radii = 0.4;
      EXPECT_TRUE(trial.agrees()) << metric;
    }
  }
}

TEST(TreeMetrics, HaversineCrossesThePolesAndTheDateLine) {
  Trial trial(uniform(float64, 1500, 2, 3));
  trial.references.fill([&](std::int64_t row, std::int64_t column) {
    double const u = trial.references.at(row, column);
    return row % 2 == 0 ? (column == 0 ? M_PI / 2 - 1e-3 * u : 7 * u)
                        : (column == 0 ? 1e-3 * u : (row % 4 == 1 ? M_PI : -M_PI) + 1e-3 * u);
  });
  trial.options.metric = Metric::haversine;
  EXPECT_TRUE(trial.agrees());
}

TEST(TreeBox, WrapsPointsOnAndBeyondTheEdge) {
  Trial trial(PointSet(float64, {{0}, {10}, {-1e-9}, {9.9}, {5}, {25.5}}));
  trial.options.box = {10};
  trial.k = 3;
  EXPECT_TRUE(trial.agrees());
  auto const indices = trial.run(Algorithm::tree).answer.slice(0, 1).indices;
  EXPECT_EQ(indices, (std::vector<std::int64_t>{1, 2, 3}));
}

TEST(TreeBox, LeavesPointsFarOutsideToTheScan) {
  Trial trial(uniform(float64, 500, 3, 4));
  trial.options.box = {1};
  trial.queries = uniform(float64, 40, 3, 5);
  trial.queries->set(39, 1, 1e14 + 0.25);
  EXPECT_TRUE(trial.agrees(0.9));
  trial.radii = 0.2;
  EXPECT_TRUE(trial.agrees(0.9));
  trial.references.set(7, 1, 1e14 + 0.25);
  EXPECT_TRUE(trial.agrees(0));
}

TEST(TreeRadius, IncludesTheBoundaryAndOutgrowsThePool) {
  Trial trial(grid(float32, 1500, 3, 6, 8));
  for (double const radius : {0.0, 1.0, 3.0, HUGE_VAL}) {
    trial.radii = radius;
    trial.self = radius == 1 ? Self::first : Self::exclude;
    EXPECT_TRUE(trial.agrees()) << radius;
  }
  trial.queries = grid(float64, 3, 3, 7, 8);
  trial.radii = std::vector<double>{2, 0, 1.5};
  EXPECT_TRUE(trial.agrees());
}

TEST(TreeRestriction, AgreesForAllowListsAndGroups) {
  Random random(8);
  for (Groups const groups : {Groups::all, Groups::own, Groups::others}) {
    for (std::int64_t const step : {1, 3, 400}) {
      Trial trial(grid(float32, 1200, 3, 9, groups == Groups::own ? 3 : 200));
      trial.restriction.groups = groups;
      trial.restriction.allowed.emplace();
      for (std::int64_t row = 0; row < 1200; ++row) {
        if (row % step == 0) {
          trial.restriction.allowed->push_back(row);
        }
        if (groups != Groups::all) {
          trial.restriction.reference_groups.push_back(random.between(0, 3));
        }
      }
      EXPECT_TRUE(trial.agrees());
      trial.queries = gaussian(float32, 1200, 3, 10, 50);
      trial.restriction.query_groups = trial.restriction.reference_groups;
      EXPECT_TRUE(trial.agrees());
      trial.radii = 40;
      EXPECT_TRUE(trial.agrees());
    }
  }
}

TEST(TreeMemory, DoesNotChangeTheAnswer) {
  Trial trial(grid(float32, 4000, 3, 11, 12));
  for (std::size_t const bytes : {70'000UL, 140'000UL, 600'000UL}) {
    trial.options.working_memory = bytes;
    trial.radii.reset();
    EXPECT_TRUE(trial.agrees(bytes > 500'000 ? 1 : 0)) << bytes;
    trial.radii = 1;
    EXPECT_TRUE(trial.agrees(bytes > 500'000 ? 1 : 0)) << bytes;
  }
}

TEST(TreeMemory, IsAtMostThreeTimesThatOfThePoints) {
  for (int columns = 2; columns <= 8; ++columns) {
    auto const [kept, planned] = tree_memory(100'000, columns);
    EXPECT_LE(kept, 3 * 400'000 * columns);
    EXPECT_LE(kept, planned);
  }
}

TEST(TreeErrors, AreThoseOfTheScan) {
  auto const expect_same_error = [](Trial const& trial) {
    EXPECT_NE(error_of(trial, Algorithm::scan), "none");
    EXPECT_EQ(error_of(trial, Algorithm::tree), error_of(trial, Algorithm::scan));
    EXPECT_EQ(error_of(trial, Algorithm::automatic), error_of(trial, Algorithm::scan));
  };
  for (double const bad : {double{NAN}, HUGE_VAL, 1e200, 1e60}) {
    Trial trial(uniform(float64, 900, 2, 12));
    trial.float32_distances = true;
    trial.queries = trial.references;
    trial.queries->set(700, 1, bad);
    expect_same_error(trial);
    trial.references = *std::exchange(trial.queries, std::nullopt);
    expect_same_error(trial);
  }
  Trial trial(uniform(float32, 900, 2, 13));
  trial.options.metric = Metric::haversine;
  trial.queries = PointSet(float32, {{0, 0}, {2, 0}});
  expect_same_error(trial);
}

TEST(TreeErrors, NameTheMostColumns) {
  EXPECT_EQ(error_of(Trial(uniform(float32, 20, 9, 14)), Algorithm::tree),
            "the tree takes at most 8 columns, but the points have 9. Use the scan.");
}

} // namespace
} // namespace kith::test
