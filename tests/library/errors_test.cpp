#include "fixture.hpp"

#include <kith/error.hpp>

#include <cmath>
#include <functional>
#include <string>

namespace kith::test {
namespace {

/// Whether `action` throws an Error whose message holds each of `words`.
::testing::AssertionResult fails_with(std::initializer_list<char const*> words,
                                      std::function<void()> const& action) {
  try {
    action();
  } catch (Error const& error) {
    for (char const* word : words) {
      if (std::string(error.what()).find(word) == std::string::npos) {
        return ::testing::AssertionFailure() << '"' << word << "\" is not in: " << error.what();
      }
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "there was no error";
}

TEST_P(Search, FirstValueThatIsNotFiniteIsNamed) {
  for (ElementType const type : {float16, bfloat16, float32, float64}) {
    PointSet const good = gaussian(type, many, 11, 1);
    for (double const value : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
      options.metric = std::isnan(value) ? Metric::euclidean
                       : value > 0       ? Metric::cosine
                                         : Metric::inner_product;
      PointSet bad = good.slice(0, many);
      bad.set(12'345, 9, value);
      bad.set(12'345, 10, value);
      bad.set(many - 1, 0, value);
      char const* const problem = std::isnan(value) ? "NaN" : "infinite";
      EXPECT_TRUE(fails_with({"references, row 12345, column 9", problem},
                             [&] { search(bad, good.slice(0, 1), 1); }));
      EXPECT_TRUE(fails_with({"queries, row 45, column 9", problem},
                             [&] { search(good, bad.slice(12'300, 100), 1); }));
    }
  }
}

TEST_P(Search, BadQueryInALaterBatchHasItsOwnRow) {
  options.working_memory = 4 << 20;
  PointSet queries = gaussian(float32, 5 * many, 8, 2);
  queries.set(98'765, 3, std::nan(""));
  try {
    search(gaussian(float32, 20, 8, 1), queries, 5);
    ADD_FAILURE() << "there was no error";
  } catch (BadValue const& bad) {
    EXPECT_EQ(bad.role(), Role::query);
    EXPECT_EQ(bad.row(), 98'765);
    EXPECT_EQ(bad.column(), 3);
  }
}

TEST_P(Search, KOutOfRangeNamesBothNumbers) {
  PointSet const points = gaussian(float32, 37, 2, 1);
  EXPECT_TRUE(fails_with({"38", "37"}, [&] { search(points, points, 38); }));
  EXPECT_TRUE(fails_with({"38", "37"}, [&] { search(points, 38, Self::first); }));
  EXPECT_TRUE(fails_with({"37", "36"}, [&] { search(points, 37, Self::exclude); }));
  EXPECT_TRUE(fails_with({"37"}, [&] { search(points, INT64_MAX, Self::exclude); }));
  EXPECT_TRUE(fails_with({"0", "1"}, [&] { search(points, points, 0); }));
  EXPECT_TRUE(fails_with({"-4", "1"}, [&] { search(points, points, -4); }));
  EXPECT_TRUE(fails_with({"references"}, [&] { search(PointSet(float32, 0, 2), points, 1); }));
}

TEST_P(Search, WrongDimensionsAreNamed) {
  EXPECT_TRUE(fails_with({"12", "13"},
                         [&] { search(PointSet(float32, 5, 12), PointSet(float32, 5, 13), 1); }));
  EXPECT_TRUE(fails_with({"column"}, [&] { search(PointSet(float32, 5, 0), 1, Self::first); }));
}

TEST_P(Search, KeyThatOverflowsIsAnError) {
  PointSet const references(float64, {{1e200, 1e200}, {-1e200, 1e200}});
  PointSet const query(float64, {{1e200, 1e200}});
  for (Metric const metric : {Metric::euclidean, Metric::sqeuclidean, Metric::inner_product}) {
    options.metric = metric;
    EXPECT_TRUE(fails_with({"overflow"}, [&] { search(references, query, 2); }));
  }
}

TEST_P(Search, ProductThatOverflowsBothWaysIsAnError) {
  // Infinities of both signs add to NaN, which no comparison would rank.
  options.metric = Metric::inner_product;
  PointSet references = gaussian(float64, many, 2, 1);
  references.set(777, 0, 2e200);
  references.set(777, 1, -1e200);
  EXPECT_TRUE(fails_with({"overflow"}, [&] {
    search(references, PointSet(float64, {{1e200, 1e200}}), 1);
  }));
}

TEST_P(Search, DistanceBeyondFloat32NamesTheRemedy) {
  PointSet const references(float32, {{3e38}});
  PointSet const query(float32, {{-3e38}});
  EXPECT_TRUE(is_exact(references, query, 1));
  float32_distances = true;
  EXPECT_TRUE(fails_with({"--distance-type float64"}, [&] { search(references, query, 1); }));
}

TEST_P(Search, TooLittleMemoryIsAnError) {
  options.working_memory = 100;
  PointSet const points = gaussian(float32, many, 8, 1);
  EXPECT_TRUE(fails_with({"memory"}, [&] { search(points, points.slice(0, 1), 1000); }));
}

TEST_P(Search, IndicesThatWouldOverflowAreAnError) {
  options.index_offset = INT64_MAX - 2;
  EXPECT_TRUE(fails_with({"offset"}, [&] { search(PointSet(float32, 5, 1), 1, Self::first); }));
}

TEST(Options, NamesGoBothWays) {
  for (Metric const metric : all_metrics) {
    EXPECT_EQ(metric_named(name_of(metric)), metric);
  }
  EXPECT_EQ(filter_named("portable"), Filter::portable);
  EXPECT_TRUE(fails_with({"taxicab", "euclidean"}, [] { metric_named("taxicab"); }));
  EXPECT_TRUE(fails_with({"coffee", "portable"}, [] { filter_named("coffee"); }));
}

} // namespace
} // namespace kith::test
