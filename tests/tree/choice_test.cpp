#include "compare.hpp"

namespace kith::test {
namespace {

TEST(Planner, TakesTheTreeForManyPointsInFewDimensions) {
  Trial trial(uniform(float32, 100'000, 3, 1));
  trial.k = 2;
  EXPECT_EQ(trial.run(Algorithm::automatic).by_tree, 100'000);
}

TEST(Planner, TakesTheScanWhereThereIsNoTree) {
  EXPECT_EQ(Trial(uniform(float32, 500, 9, 2)).run(Algorithm::automatic).by_tree, 0);
  Trial trial(uniform(float32, 500, 3, 2));
  trial.options.metric = Metric::cosine;
  EXPECT_EQ(trial.run(Algorithm::automatic).by_tree, 0);
}

TEST(Planner, BuildsNoTreeForOneQuery) {
  Trial trial(uniform(float32, 400'000, 8, 3));
  trial.queries = uniform(float32, 1, 8, 4);
  EXPECT_EQ(trial.run(Algorithm::automatic).by_tree, 0);
}

TEST(Planner, AlgorithmsHaveNames) {
  EXPECT_EQ(algorithm_named("tree"), Algorithm::tree);
  EXPECT_EQ(name_of(Algorithm::scan), "scan");
}

} // namespace
} // namespace kith::test
