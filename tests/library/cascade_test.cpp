// Data that is hard on a filter. The answer must hold, and come from the step meant for it.
#include "base/kokkos_compat.hpp"
#include "fixture.hpp"

#include <cmath>

namespace kith::test {
namespace {

constexpr std::int64_t d = 16;
constexpr std::int64_t m = 24;

/// Gives every `step`-th row the coordinates `value(column)`.
template <class Function>
void overwrite(PointSet& points, std::int64_t step, Function value) {
  points.fill([&](std::int64_t row, std::int64_t column) {
    return row % step == step / 2 ? value(column) : points.at(row, column);
  });
}

TEST_P(Search, OffsetDataIsFiltered) {
  for (auto const& [type, offset] : {std::pair{float32, 1e3}, {float64, -1e12}}) {
    EXPECT_TRUE(
        is_exact(gaussian(type, many, d, 1, 1, offset), gaussian(type, m, d, 2, 1, offset), 10));
    EXPECT_TRUE(was_filtered()) << offset;
  }
}

TEST_P(Search, SortedDataIsFiltered) {
  // Each reference is nearer to every query than all before it.
  PointSet references = gaussian(float32, 4 * many, d, 1, 1e-3);
  for (std::int64_t row = 0; row < references.rows(); ++row) {
    references.set(row, 0, 1 - static_cast<double>(row) / (4 * many));
  }
  EXPECT_TRUE(is_exact(references, gaussian(float32, m, d, 2, 1e-3, -0.01), 10));
  EXPECT_EQ(answered.unfiltered, has_filter() ? 0 : m);
}

TEST_P(Search, ManyQueriesFindTheNearestOfFewReferences) {
  // Some references have a twin, and some a near one, with which they may share a sample's group.
  PointSet references = gaussian(float32, 300, 100, 1);
  references.fill([&](std::int64_t row, std::int64_t column) {
    return row < 270 ? references.at(row, column)
                     : references.at(row - 270, column) + (row % 2 == 0 ? 0 : 1e-4);
  });
  references.set(100, 5, 1e30);
  std::int64_t const count = on_gpu ? 17'000 : 256 * ExecutionSpace().concurrency() + 1000;
  for (Metric const metric : {Metric::euclidean, Metric::inner_product}) {
    options.metric = metric;
    EXPECT_TRUE(is_exact(references, gaussian(float32, count, 100, 2), 1));
    EXPECT_GT(has_filter() ? answered.first_round : answered.unfiltered, count * 3 / 4);
  }
}

TEST_P(Search, ReferenceOutOfRangeChangesNoOtherAnswer) {
  PointSet references = gaussian(float32, many, d, 1);
  PointSet const queries = gaussian(float32, m, d, 2);
  for (double const out_of_range : {1e4, 1e20, -3e38}) {
    overwrite(references, many, [&](auto) { return out_of_range; });
    for (Metric const metric : all_metrics) {
      options.metric = metric;
      EXPECT_TRUE(is_exact(references, queries, 10)) << out_of_range;
      EXPECT_TRUE(was_filtered()) << out_of_range;
    }
  }
}

TEST_P(Search, QueriesOutOfRangeFindSuchReferences) {
  Random random(3);
  auto const out_of_range = [&](auto) { return 1e20 * random.gaussian(); };
  PointSet queries = gaussian(float32, m, d, 2);
  overwrite(queries, 4, out_of_range);
  for (std::int64_t const step : {many / 3, std::int64_t{5}}) {
    PointSet references = gaussian(float32, many, d, 1);
    overwrite(references, step, out_of_range);
    for (Metric const metric : all_metrics) {
      options.metric = metric;
      EXPECT_TRUE(is_exact(references, queries, 10)) << step;
    }
  }
}

TEST_P(Search, RowsAndColumnsOfEverySize) {
  Random random(3);
  for (bool const by_row : {true, false}) {
    auto const points = [&](std::int64_t rows) {
      PointSet set(float32, rows, d);
      set.fill([&](std::int64_t row, std::int64_t column) {
        return std::ldexp(random.gaussian(),
                          static_cast<int>((by_row ? row : column) % 16 * 5 - 40));
      });
      return set;
    };
    PointSet const references = points(many);
    for (Metric const metric : all_metrics) {
      options.metric = metric;
      EXPECT_TRUE(is_exact(references, points(m), 10)) << by_row;
    }
  }
}

TEST_P(Search, ZeroVectorsAmongMany) {
  // All references point away from the queries, so the zero vectors are the nearest.
  PointSet references = gaussian(float32, many, d, 1, 1, 3);
  PointSet queries = gaussian(float32, m, d, 2, 1, -3);
  overwrite(references, many / 6, [](auto) { return 0.0; });
  overwrite(queries, 5, [](auto) { return 0.0; });
  for (Metric const metric : {Metric::cosine, Metric::inner_product}) {
    options.metric = metric;
    EXPECT_TRUE(is_exact(references, queries, 10));
  }
}

TEST_P(Search, TiesOnAGrid) {
  for (Metric const metric : all_metrics) {
    options.metric = metric;
    EXPECT_TRUE(is_exact(grid(uint8, many, 4, 1, 6), grid(uint8, m, 4, 2, 6), 40));
  }
}

TEST_P(Search, CopiesOfOnePointFillNoList) {
  PointSet references = gaussian(float32, many, d, 1);
  PointSet queries = gaussian(float32, m, d, 2);
  overwrite(references, 3, [](auto) { return 2.0; });
  overwrite(references, 7, [](auto) { return 0.0; });
  overwrite(queries, 4, [](auto) { return 2.0; });
  for (Metric const metric : all_metrics) {
    options.metric = metric;
    EXPECT_TRUE(is_exact(references, queries, 10));
    EXPECT_TRUE(was_filtered());
  }
  EXPECT_TRUE(is_exact(references.slice(0, 2500), 400, Self::exclude));
}

TEST_P(Search, FewDistinctPointsAreFiltered) {
  EXPECT_TRUE(is_exact(grid(uint8, 4 * many, 3, 1, 2), grid(uint8, m, 3, 2, 2), 10));
  EXPECT_TRUE(was_filtered());
}

TEST_P(Search, NearCopiesThatFillAListGoRoundAgain) {
  Random random(3);
  PointSet references = gaussian(float32, 4 * many, d, 1);
  PointSet queries = gaussian(float32, m, d, 2);
  overwrite(references, 5, [&](auto) { return 2 + 1e-6 * random.gaussian(); });
  overwrite(queries, 4, [](auto) { return 2.0; });
  EXPECT_TRUE(is_exact(references, queries, 10));
  if (has_filter()) {
    EXPECT_GE(answered.first_round, m / 2);
    EXPECT_GE(answered.second_round, m / 4);
  }
}

TEST_P(Search, TightClustersNeedAMorePreciseFilter) {
  // A coarse filter sees a cluster as one point, too many for a list, and float32 tells its points
  // apart.
  options.metric = Metric::inner_product;
  EXPECT_TRUE(is_exact(clusters(float32, 6 * many, d, 1, 2, 1e4),
                       clusters(float32, 2 * m, d, 2, 2, 1e4), 3));
  if (has_filter() && GetParam() != Filter::portable) {
    EXPECT_GE(answered.next_filter,
              m / 3 * 2); // One cluster may be at the centre, and so resolved.
    EXPECT_EQ(answered.unfiltered, 0);
  } else {
    EXPECT_TRUE(was_filtered());
  }
}

TEST_P(Search, ClustersTooTightForAnyFilter) {
  for (Metric const metric : all_metrics) {
    options.metric = metric;
    EXPECT_TRUE(
        is_exact(clusters(float64, many, d, 1, 3, 1e12), clusters(float64, m, d, 2, 3, 1e12), 10));
  }
}

TEST_P(Search, AnyNumberOfTiesEndsWithoutAFilter) {
  options.working_memory = 4 << 20;
  // The references differ only in a coordinate that the queries ignore.
  options.metric = Metric::inner_product;
  PointSet references(float32, 30 * many, 2);
  references.fill([](std::int64_t row, std::int64_t column) {
    return column == 0 ? 1 : static_cast<double>(row);
  });
  EXPECT_TRUE(is_exact(references, PointSet(float32, {{1, 0}, {2, 0}, {-1, 0}}), 10));
  EXPECT_EQ(answered.unfiltered, 3);
}

} // namespace
} // namespace kith::test
