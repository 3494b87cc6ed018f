// Searches that a plain walk would make quadratic. A walk that takes too many steps leaves its
// query to the scan, so each test asks that the tree answered all.

#include "compare.hpp"

namespace kith::test {
namespace {

constexpr std::int64_t many = 200'000;

/// A few queries among many references, which keeps the keys of all pairs cheap.
Trial among_many(std::uint64_t seed) {
  Trial trial(uniform(float32, many, 3, seed));
  trial.queries = uniform(float32, 60, 3, seed + 1);
  return trial;
}

template <class GroupOf>
void set_groups(Trial& trial, Groups rule, GroupOf const& group_of) {
  trial.restriction.groups = rule;
  for (std::int64_t row = 0; row < trial.references.rows(); ++row) {
    trial.restriction.reference_groups.push_back(group_of(trial.references, row));
  }
  for (std::int64_t row = 0; trial.queries && row < trial.queries->rows(); ++row) {
    trial.restriction.query_groups.push_back(group_of(*trial.queries, row));
  }
}

void expect_all_kinds_by_tree(Trial trial) {
  EXPECT_TRUE(trial.agrees());
  trial.k = 300;
  EXPECT_TRUE(trial.agrees());
  trial.radii = 0.1;
  EXPECT_TRUE(trial.agrees());
  trial.radii = 0.13;
  trial.counts = true;
  EXPECT_TRUE(trial.agrees());
  trial.radii = 0.6;
  EXPECT_TRUE(trial.agrees(0)); // A GPU scans so few queries sooner.
}

TEST(TreeGrowth, PassesNoReferenceThatIsNotAllowed) {
  Trial trial = among_many(1);
  trial.restriction.allowed.emplace();
  for (std::int64_t row = 0; row < many; ++row) {
    if (trial.references.at(row, 0) > 0.5) {
      trial.restriction.allowed->push_back(row);
    }
  }
  expect_all_kinds_by_tree(trial);
  trial.restriction.allowed->clear();
  EXPECT_TRUE(trial.agrees());
}

TEST(TreeGrowth, PassesOverAQuerysOwnSlab) {
  Trial trial = among_many(3);
  set_groups(trial, Groups::others, [](PointSet const& points, std::int64_t row) {
    return points.at(row, 0) > 0.5 ? INT64_MAX : INT64_MIN;
  });
  expect_all_kinds_by_tree(trial);
}

TEST(TreeGrowth, PassesOverGroupsThatOverlapAQuerysOwn) {
  for (std::int64_t const count : {3, 5000}) {
    Trial trial = among_many(5);
    set_groups(trial, Groups::own,
               [&](PointSet const&, std::int64_t row) { return row % count * 7 - 9; });
    trial.restriction.query_groups[0] = 1; // No reference has it.
    expect_all_kinds_by_tree(trial);
  }
}

TEST(TreeGrowth, CountsCopiesAtOnce) {
  Trial trial(PointSet(float32, many, 3));
  trial.references.fill([](std::int64_t row, std::int64_t) { return row % 2 == 0 ? 0.1 : 0.7; });
  trial.radii = 0.0;
  trial.counts = true;
  Outcome const found = trial.run(Algorithm::tree);
  EXPECT_EQ(found.by_tree, many);
  EXPECT_EQ(found.offsets, std::vector<std::int64_t>(many, many / 2 - 1));
}

TEST(TreeGrowth, CountsWholeNodesOnlyWithinTheRadius) {
  Random random(7);
  for (Metric const metric : {Metric::euclidean, Metric::sqeuclidean, Metric::manhattan,
                              Metric::chebyshev, Metric::minkowski, Metric::haversine}) {
    for (int variant = 0; variant < 6; ++variant) {
      // On a lattice many pairs are at the radius itself.
      bool const sphere = metric == Metric::haversine;
      Trial trial(sphere ? uniform(float64, 1200, 2, 8)
                         : grid(variant % 2 == 0 ? float32 : float64, 1200, 2, 9, 12));
      trial.options.metric = metric;
      trial.options.p = metric == Metric::minkowski ? 1.5 + variant % 2 * 2 : trial.options.p;
      trial.options.box.assign(!sphere && variant >= 3 ? 1 : 0, 13);
      if (variant % 3 > 0) {
        set_groups(
            trial, variant % 3 == 1 ? Groups::own : Groups::others,
            [](PointSet const& points, std::int64_t row) { return points.at(row, 1) > 0.5; });
      }
      if (variant >= 4) {
        trial.restriction.allowed.emplace();
        for (std::int64_t row = 0; row < 1200; row += random.between(1, 2)) {
          trial.restriction.allowed->push_back(row);
        }
      }
      trial.self = variant == 3 ? Self::first : Self::exclude;
      trial.counts = true;
      double const radius = sphere ? 0.7 : variant >= 3 ? 6 : 10;
      trial.radii = metric == Metric::sqeuclidean ? radius * radius : radius;
      EXPECT_TRUE(trial.agrees()) << variant;
    }
  }
}

TEST(TreeGrowth, TakesAPointManyBoxesAway) {
  Trial trial(uniform(float64, 3000, 3, 10));
  trial.options.box = {1};
  for (double const far : {1e4, 1e9}) {
    trial.references.set(7, 1, far + 0.3);
    EXPECT_TRUE(trial.agrees()) << far;
  }
}

TEST(TreeGrowth, TakesASelfSearchInParts) {
  Trial trial(uniform(float32, 9000, 3, 11));
  trial.options.working_memory = 100'000;
  EXPECT_TRUE(trial.agrees());
}

} // namespace
} // namespace kith::test
