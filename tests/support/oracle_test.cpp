#include "support/generate.hpp"
#include "support/oracle.hpp"

#include <algorithm>
#include <cmath>

namespace kith::test {
namespace {

using Indices = std::vector<std::int64_t>;
using Distances = std::vector<double>;
constexpr ElementType float64 = ElementType::float64;

/// The distance from the first query by the textbook formula, in long double.
double textbook(PointSet const& queries, PointSet const& references, std::int64_t row,
                Metric metric) {
  long double qq = 0;
  long double rr = 0;
  long double qr = 0;
  for (std::int64_t column = 0; column < queries.columns(); ++column) {
    long double const q = queries.at(0, column);
    long double const r = references.at(row, column);
    qq += q * q;
    rr += r * r;
    qr += q * r;
  }
  long double const squared = qq + rr - 2 * qr;
  long double const by_metric[] = {std::sqrt(squared), squared, 1 - qr / std::sqrt(qq * rr), qr};
  return static_cast<double>(by_metric[static_cast<int>(metric)]);
}

TEST(Oracle, AgreesWithLongDouble) {
  for (Metric const metric :
       {Metric::euclidean, Metric::sqeuclidean, Metric::cosine, Metric::inner_product}) {
    for (std::int64_t const d : {2, 7, 8, 9, 100}) {
      PointSet const references = gaussian(float64, 200, d, 1);
      PointSet const query = gaussian(float64, 1, d, 2);
      Distances all;
      for (std::int64_t row = 0; row < references.rows(); ++row) {
        all.push_back(textbook(query, references, row, metric));
      }
      std::sort(all.begin(), all.end());
      if (metric == Metric::inner_product) {
        std::reverse(all.begin(), all.end());
      }
      Answer const answer = oracle::search(references, query, 50, metric);
      for (std::size_t rank = 0; rank < 50; ++rank) {
        EXPECT_NEAR(answer.distances[rank], all[rank], 1e-12);
        EXPECT_NEAR(textbook(query, references, answer.indices[rank], metric), all[rank], 1e-12);
      }
    }
  }
}

TEST(Oracle, AddsInTheStatedOrder) {
  // Left to right, 2^53 would swallow each 1 before it is cancelled.
  PointSet const reference(float64, {{0x1p53, 1, 1, 1, -0x1p53}});
  PointSet const ones(float64, {{1, 1, 1, 1, 1}});
  EXPECT_EQ(oracle::search(reference, ones, 1, Metric::inner_product).distances, Distances{3});
}

TEST(Oracle, BreaksTiesByIndexAndFindsSelfByIndex) {
  PointSet const equal(float64, {{1}, {1}, {1}});
  EXPECT_EQ(oracle::search(equal, equal, 2).indices, (Indices{0, 1, 0, 1, 0, 1}));
  EXPECT_EQ(oracle::search(equal, 2, Self::exclude).indices, (Indices{1, 2, 0, 2, 0, 1}));
  EXPECT_EQ(oracle::search(equal, 2, Self::first).indices, (Indices{0, 1, 1, 0, 2, 0}));
}

TEST(Oracle, CosineDependsOnDirectionAlone) {
  PointSet const references(float64, {{-1e200, 0}, {0, 0}, {1e-200, 0}});
  PointSet const queries(float64, {{3, 0}, {0, 0}});
  Answer const answer = oracle::search(references, queries, 3, Metric::cosine);
  EXPECT_TRUE(same(answer, {3, {2, 1, 0, 0, 1, 2}, {0, 1, 2, 1, 1, 1}, false}));
}

TEST(Answer, DiffersByOneIndexOrOneBit) {
  Answer const answer{2, {4, 5}, {1, 2}, false};
  EXPECT_FALSE(same(answer, answer.with_offset(1)));
  EXPECT_FALSE(same(answer, answer.slice(0, 0)));
  EXPECT_FALSE(same(answer, {2, {4, 5}, {1, std::nextafter(2.0, 3.0)}, false}));
}

TEST(PointSet, RoundsToItsElementType) {
  PointSet const wide(float64, {{0.1, -2049, 65504, 0x1.8p-24, 1e5, 0, 2047.5}});
  Distances const halves{0x1.998p-4, -2048, 65504, 0x1p-23, HUGE_VAL, 0, 2048};
  Distances const bytes{0, -128, 127, 0, 127, 0, 127};
  for (std::size_t i = 0; i < halves.size(); ++i) {
    EXPECT_EQ(wide.converted(ElementType::float16).at(0, std::int64_t(i)), halves[i]);
    EXPECT_EQ(wide.converted(ElementType::int8).at(0, std::int64_t(i)), bytes[i]);
  }
}

} // namespace
} // namespace kith::test
