// For every pair, lower bound <= key <= upper bound, on inputs that make rounding worst.

#include "filters/table.hpp"
#include "scores.hpp"
#include "support/generate.hpp"
#include "support/metric_cases.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace kith::test {
namespace {

constexpr std::int64_t reference_count = 260;
constexpr std::int64_t query_count = 12;

struct Precision {
  char const* name;
  Filter filter;
  Format format;
};

void PrintTo(Precision const& precision,
             std::ostream* out) { // NOLINT(readability-identifier-naming)
  *out << precision.name;
}

using Coordinate = std::function<double(std::int64_t row, std::int64_t column)>;

/// Returns the fraction of pairs that had both bounds.
double check_pairs(Precision const& precision, Options const& options, PointSet const& references,
                   PointSet const& queries) {
  Format format = precision.format;
  if (precision.filter != Filter::none) {
    ExecutionSpace const space;
    format = filter_row(precision.filter)
                 .format(definition_of(options, queries.type(), queries.columns()), &space);
    format.bits = std::min(format.bits, precision.format.bits);
  }
  Scores const scores = score_all_pairs(references, queries, options, precision.filter, format);
  Bounds const& bounds = scores.bounds;
  double bounded = 0;
  for (std::size_t query = 0; query < scores.pairs.size(); ++query) {
    QueryTerms const& terms = scores.terms[query];
    for (PairScore const& pair : scores.pairs[query]) {
      bool const out_of_range = pair.score >= bounds.out_of_range_score();
      bounded += out_of_range ? 0 : 1;
      EXPECT_TRUE(!is_floating(format) ||
                  std::fabs(pair.score - pair.exact) <= bounds.gamma * (pair.magnitude + 2))
          << "the device sums less exactly than the proof assumes";
      EXPECT_GT(pair.score, bounds.score_threshold(terms, pair.key)) << "the lower bound fails";
      EXPECT_LE(pair.key, out_of_range || !bounds.bounds_above
                              ? HUGE_VAL
                              : bounds.upper_key(terms, pair.score));
      if (::testing::Test::HasFailure()) {
        return 0;
      }
    }
  }
  return bounded / (reference_count * query_count);
}

class BoundsTest : public ::testing::TestWithParam<Precision> {
protected:
  void SetUp() override {
    Filter const filter = GetParam().filter;
    if (filter != Filter::none && !filter_row(filter).runs_on(this_machine())) {
      GTEST_SKIP() << "this machine lacks the filter";
    }
    for (MetricCase const& metric : metric_cases()) {
      if (filter_row(filter == Filter::none ? Filter::portable : filter)
              .takes(definition_of(metric.options, ElementType::uint8, 2)) &&
          metric.options.metric != Metric::sqeuclidean) {
        fractions_.emplace_back(metric, 0);
      }
    }
  }

  void TearDown() override {
    for (auto const& [metric, fraction] : fractions_) {
      EXPECT_TRUE(HasFailure() || fraction > 0.2)
          << "too few pairs fit the format to test " << metric;
    }
  }

  void check(Coordinate const& coordinate) {
    for (std::int64_t const dimension : {1, 13, 150}) {
      for (auto& [metric, fraction] : fractions_) {
        SCOPED_TRACE(metric.name + ", d = " + std::to_string(dimension));
        check(coordinate, metric, ElementType::float64, dimension, fraction);
        if (GetParam().format.is_int8() && metric.options.metric == Metric::euclidean) {
          check(coordinate, metric, ElementType::float32, dimension, fraction); // So encoded too.
        }
        ASSERT_FALSE(HasFailure());
      }
    }
  }

  /// Rows of either sign, and zero rows between them, which keep the centre at the origin.
  static double side(std::int64_t row) { return row % 5 == 0 ? 0 : row % 2 == 0 ? 1 : -1; }

  Random random{7};

private:
  static void check(Coordinate const& coordinate, MetricCase const& metric, ElementType type,
                    std::int64_t dimension, double& fraction) {
    PointSet references(type, reference_count, metric.dimension(dimension));
    PointSet queries(type, query_count, references.columns());
    double const most = type == ElementType::float32 ? 3e38 : HUGE_VAL;
    for (PointSet* const points : {&references, &queries}) {
      points->fill([&](std::int64_t row, std::int64_t column) {
        return std::clamp(coordinate(row, column), -most, most);
      });
    }
    fraction = std::max(fraction, check_pairs(GetParam(), metric.options, metric.valid(references),
                                              metric.valid(queries)));
  }

  /// For each metric, the largest fraction of pairs that a check could bound.
  std::vector<std::pair<MetricCase, double>> fractions_;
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
    return side(row) * (column % 2 == 0 ? 1 : -1) * (1 + shift);
  });
}

// Rows whose int8 codes are all the largest, which would saturate a 16-bit sum, or all just beside
// the middle between two codes.
TEST_P(BoundsTest, HoldAtTheExtremesOfInt8) {
  for (double const rest : {127.0, 0.499, 0.501, 63.499, 63.501}) {
    check([&](std::int64_t row, std::int64_t column) {
      return side(row) * (column == 0 ? 127 : rest + (row % 3 == 0 ? 0.002 : 0));
    });
  }
}

// One large term, and then many that a truncating sum loses whole.
TEST_P(BoundsTest, HoldWhenSmallTermsAreCutOff) {
  for (double const small : {0x1.fcp-14, 0x1.68p-13, 0x1.fcp-13, 0x1.68p-12}) {
    check([&](std::int64_t row, std::int64_t column) {
      return side(row) * (column == 0 ? 1 : small);
    });
  }
}

TEST_P(BoundsTest, HoldFromUnderflowToRowsOutOfRange) {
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

INSTANTIATE_TEST_SUITE_P(
    Precision, BoundsTest,
    ::testing::Values(Precision{"wgmma", Filter::wgmma, Format::fp16()},
                      Precision{"mma", Filter::mma, Format::fp16()},
                      Precision{"wgmma_int8", Filter::wgmma_int8, Format::int8_tiles()},
                      Precision{"mma_int8", Filter::mma_int8, Format::int8_tiles()},
                      Precision{"amx", Filter::amx, Format::int8_strips(0)},
                      Precision{"avx512_vnni", Filter::avx512_vnni, Format::int8_strips(0)},
                      Precision{"avx_vnni", Filter::avx_vnni, Format::int8_strips(0)},
                      Precision{"avx2", Filter::avx2, Format::int8_strips(0)},
                      Precision{"neon_dot", Filter::neon_dot, Format::int8_strips(0)},
                      Precision{"wgmma_bits", Filter::wgmma_bits, Format::int8_tiles()},
                      Precision{"mma_bits", Filter::mma_bits, Format::int8_tiles()},
                      Precision{"avx512_bits", Filter::avx512_bits, Format::int8_strips(0)},
                      Precision{"avx2_bits", Filter::avx2_bits, Format::int8_strips(0)},
                      Precision{"truncating_fp16", Filter::none, Format::fp16()},
                      Precision{"float32", Filter::portable, Format::float32(24)},
                      Precision{"direct", Filter::direct, Format::direct(lanes)},
                      Precision{"tf32", Filter::portable, Format::float32(11)},
                      Precision{"bfloat16", Filter::portable, Format::float32(8)}),
    ::testing::PrintToStringParamName());

} // namespace
} // namespace kith::test
