#include "fixture.hpp"

#include "support/views.hpp"

#include <kith/index.hpp>

#include <algorithm>

namespace kith::test {
namespace {

Summary summary_of(PointSet const& points) {
  return Index<float>(ExecutionSpace{}, points_of(points)).summary();
}

TEST(Summary, SumsAreExactAndRoundedOnce) {
  Summary const summary = summary_of(PointSet(float64, {{1e300, 0x1p53, 0x1p53, 5e-324, -1},
                                                        {1e-300, 1, 1, 5e-324, -0x1p-53},
                                                        {-1e300, 1e-100, 0, 5e-324, -0x1p-200}}));
  EXPECT_EQ(summary.count, 3);
  EXPECT_EQ(summary.sum, (Distances{1e-300, 0x1p53 + 2, 0x1p53, 1.5e-323, -1 - 0x1p-52}));
  EXPECT_EQ(summary.minimum, (Distances{-1e300, 1e-100, 0, 5e-324, -1}));
  EXPECT_EQ(summary.maximum, (Distances{1e300, 0x1p53, 0x1p53, 5e-324, -0x1p-200}));
}

TEST(Summary, AgreesWithIntegerArithmetic) {
  for (ElementType const type : all_types) {
    for (std::int64_t const d : {1, 3, 70}) {
      Random random(1);
      PointSet points(type, many, d);
      std::int64_t const largest = size_of(type) > 2 ? 1LL << 48 : size_of(type) > 1 ? 60'000 : 200;
      points.fill([&](auto, auto) { return double(random.between(-largest / 2, largest)); });
      Summary expected{many, {}, {}, {}};
      for (std::int64_t column = 0; column < d; ++column) {
        std::int64_t sum = 0;
        double& minimum = expected.minimum.emplace_back(HUGE_VAL);
        double& maximum = expected.maximum.emplace_back(-HUGE_VAL);
        for (std::int64_t row = 0; row < many; ++row) {
          sum += static_cast<std::int64_t>(points.at(row, column));
          minimum = std::min(minimum, points.at(row, column));
          maximum = std::max(maximum, points.at(row, column));
        }
        expected.sum.push_back(static_cast<double>(sum));
      }
      Summary const summary = summary_of(points);
      EXPECT_EQ(summary.count, expected.count);
      EXPECT_EQ(summary.minimum, expected.minimum) << name_of(type);
      EXPECT_EQ(summary.maximum, expected.maximum) << name_of(type);
      EXPECT_EQ(summary.sum, expected.sum) << name_of(type);
    }
  }
}

} // namespace
} // namespace kith::test
