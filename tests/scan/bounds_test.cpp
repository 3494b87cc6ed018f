// For every pair, lower bound <= key <= upper bound, on inputs that make rounding worst.

#include "plan/memory.hpp"
#include "scan/filter.hpp"
#include "scores.hpp"
#include "support/generate.hpp"
#include "support/oracle.hpp"

#include <kith/error.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

namespace kith::test {
namespace {

constexpr std::int64_t reference_count = 300;
constexpr std::int64_t query_count = 70;

struct Rung {
  char const* name;
  Filter filter;
  Format format;
};

void PrintTo(Rung const& rung, std::ostream* out) { // NOLINT(readability-identifier-naming)
  *out << rung.name;
}

using Coordinate = std::function<double(std::int64_t row, std::int64_t column)>;

void check_pairs(Rung const& rung, Metric metric, PointSet const& references,
                 PointSet const& queries) {
  Format format = rung.format;
  if (rung.filter == Filter::portable) {
    format.bits = std::min(format.bits, format_of({}, Filter::portable).bits);
  }
  Scores const scores = score_all_pairs(references, queries, metric, rung.filter, format);
  Answer const all = oracle::search(references, queries, references.rows(), metric);
  Bounds const& bounds = scores.bounds;
  std::size_t bounded = 0;
  for (std::size_t i = 0; i < all.indices.size(); ++i) {
    std::size_t const query = i / reference_count;
    if (scores.pairs[query].empty()) {
      continue;
    }
    PairScore const& pair = scores.pairs[query][static_cast<std::size_t>(all.indices[i])];
    double const key = metric == Metric::inner_product ? -all.distances[i] : all.distances[i];
    ASSERT_LE(std::fabs(pair.score - pair.exact), bounds.gamma * (pair.magnitude + 2))
        << "the device sums less exactly than the proof assumes";
    ASSERT_GT(pair.score, bounds.cut(scores.terms[query], key)) << "lower bound, pair " << i;
    if (pair.score < bounds.wild_score()) {
      ASSERT_LE(key, bounds.upper_key(scores.terms[query], pair.score)) << "upper bound, " << i;
      ++bounded;
    }
  }
  EXPECT_GT(bounded, all.indices.size() / 4) << "too few pairs fit the format to test it";
}

class BoundsTest : public ::testing::TestWithParam<Rung> {
protected:
  void SetUp() override {
    try {
      resolve_filter(GetParam().filter);
    } catch (Error const& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static void check(Coordinate const& coordinate) {
    for (std::int64_t const dimension : {1, 3, 13, 64, 333}) {
      PointSet references(ElementType::float64, reference_count, dimension);
      PointSet queries(ElementType::float64, query_count, dimension);
      references.fill(coordinate);
      queries.fill(coordinate);
      for (Metric const metric : {Metric::sqeuclidean, Metric::cosine, Metric::inner_product}) {
        SCOPED_TRACE(std::string(name_of(metric)) + ", d = " + std::to_string(dimension));
        check_pairs(GetParam(), metric, references, queries);
      }
    }
  }

  /// Rows of either sign, and zero rows between them, which keep the centre at the origin.
  static double side(std::int64_t row) { return row % 5 == 0 ? 0 : row % 2 == 0 ? 1 : -1; }

  Random random{7};
};

TEST_P(BoundsTest, HoldAtAnyScaleAndOffset) {
  for (double const scale : {1e-30, 1.0, 1e30}) {
    for (double const offset : {0.0, 1e9}) {
      check([&](auto, auto) { return scale * (offset + random.gaussian()); });
    }
  }
}

// Values just beside the middle between two of the format's: all of a row move by half a unit in
// the same direction, so pairs that nearly coincide are pulled apart, and others pushed together.
TEST_P(BoundsTest, HoldWhenEveryValueRoundsTheSameWay) {
  double const unit = std::ldexp(1.0, 1 - GetParam().format.bits);
  double shift = 0;
  check([&](std::int64_t row, std::int64_t column) {
    if (column == 0) {
      shift = random.one_of({0.499, 0.501, 1.499, 1.501, 40.499, 40.501}) * unit;
    }
    return side(row) * (1 + shift);
  });
}

// One large term, and then many that a truncating sum loses whole.
TEST_P(BoundsTest, HoldWhenSmallTermsAreCutOff) {
  for (double const small : {0x1.fcp-14, 0x1.68p-13, 0x1.fcp-13, 0x1.68p-12}) {
    check([&](std::int64_t row, std::int64_t column) {
      return side(row) * (column == 0 ? 1 : small);
    });
  }
}

TEST_P(BoundsTest, HoldFromUnderflowToWildRows) {
  double scale = 1;
  check([&](std::int64_t, std::int64_t column) {
    if (column == 0) {
      scale =
          random.one_of({0.0, 1e-25, 1e-8, 1e-5, 1.0, 1.0, 1.0, 1.0, 1.0, 1e3, 4e3, 1e14, 1e20});
    }
    return scale * random.gaussian();
  });
}

TEST_P(BoundsTest, HoldInTightClusters) {
  check([&](std::int64_t row, std::int64_t column) {
    return std::sin(static_cast<double>(row % 3 * 1000 + column + 1)) + 1e-4 * random.gaussian();
  });
}

INSTANTIATE_TEST_SUITE_P(Rungs, BoundsTest,
                         ::testing::Values(Rung{"wgmma", Filter::wgmma, Format::fp16()},
                                           Rung{"mma", Filter::mma, Format::fp16()},
                                           Rung{"truncating_fp16", Filter::none, Format::fp16()},
                                           Rung{"float32", Filter::portable, Format::float32(24)},
                                           Rung{"tf32", Filter::portable, Format::float32(11)},
                                           Rung{"bfloat16", Filter::portable, Format::float32(8)}),
                         ::testing::PrintToStringParamName());

} // namespace
} // namespace kith::test
