// Generated inputs against the oracle, bit for bit.
#include "fixture.hpp"

#include <algorithm>
#include <cmath>

namespace kith::test {
namespace {

TEST_P(Search, EveryMetricAndType) {
  for (ElementType const type : all_types) {
    PointSet const references = gaussian(type, many, 24, 1);
    PointSet const queries = gaussian(type, 30, 24, 2);
    for (Metric const metric : all_metrics) {
      options.metric = metric;
      float32_distances = type != float64;
      EXPECT_TRUE(is_exact(references, queries, 10));
      EXPECT_TRUE(was_filtered()) << name_of(type);
    }
  }
}

// On a GPU, several threads share the key of such rows.
TEST_P(Search, LongRowsOfEveryMetricAndType) {
  for (ElementType const type : all_types) {
    for (Metric const metric : all_metrics) {
      options.metric = metric;
      std::int64_t const d = metric == Metric::sqeuclidean ? 49 : 139;
      EXPECT_TRUE(is_exact(gaussian(type, 700, d, 1), gaussian(type, 3, d, 2), 150));
    }
  }
  // Coordinates that are as nothing beside their row's length.
  options.metric = Metric::cosine;
  Random random(1);
  PointSet points(float64, 400, 50);
  points.fill([&](std::int64_t row, std::int64_t column) {
    return std::ldexp(
        column == 0 ? 1 : random.gaussian() * random.one_of({0.0, 1e-320, 1e-280, 1e-160}),
        static_cast<int>(row % 5 * 400 - 600));
  });
  EXPECT_TRUE(is_exact(points, 90, Self::exclude));
}

// Selection deals keys into buckets of equal width.
TEST_P(Search, LongListsOfUnevenKeys) {
  Random random(1);
  for (double const power : {0.0, 1.0, 30.0}) {
    PointSet references(float64, 5000, 2);
    references.fill([&](std::int64_t row, auto) {
      return row % 7 == 0 ? static_cast<double>(row % 3) : std::pow(random.uniform(), power);
    });
    for (std::int64_t const k : {23, 97, 700, 5000}) {
      EXPECT_TRUE(is_exact(references, references.slice(0, 3), k)) << power;
    }
  }
}

TEST_P(Search, QueriesOfAnotherType) {
  PointSet const references = gaussian(float64, many, 5, 1, 30, 60);
  PointSet const queries = gaussian(float64, 8, 5, 2, 30, 60);
  Random random(1);
  for (ElementType const reference_type : all_types) {
    PointSet const stored = references.converted(reference_type);
    for (ElementType const query_type : all_types) {
      options.metric = all_metrics[random.between(0, 3)];
      EXPECT_TRUE(is_exact(stored, queries.converted(query_type), 4)) << name_of(query_type);
    }
  }
}

// Tiles are 256 references by 64 or 192 queries by 16 columns, of which the filter takes 3.
TEST_P(Search, DimensionsAtTileEdges) {
  for (std::int64_t const d : {1,  2,  3,  7,  8,  9,   13,  14,  15,  16,  17,  29,  30,
                               61, 62, 63, 64, 65, 125, 126, 253, 254, 509, 510, 1025}) {
    options.metric = all_metrics[d % 4];
    EXPECT_TRUE(
        is_exact(grid(int8, many / (d > 100 ? 2 : 1), d, 1, 128), grid(int8, 5, d, 2, 128), 3));
  }
}

TEST_P(Search, CountsAtTileEdges) {
  PointSet const references = gaussian(float32, 32'769, 6, 1);
  PointSet const queries = gaussian(float32, 385, 6, 2);
  for (std::int64_t const edge : {2, 8, 32, 256, 1024, 4096, 32'768}) {
    for (std::int64_t const n : {edge - 1, edge, edge + 1}) {
      // Queries that are the last references show a last tile that is cut short.
      EXPECT_TRUE(is_exact(references.slice(0, n), references.slice(n - 1, 2),
                           std::min<std::int64_t>(n, 9)));
    }
  }
  PointSet const some = references.slice(0, many);
  Answer const expected = oracle::search(some, queries, 5);
  for (std::int64_t const edge : {2, 8, 32, 64, 128, 192, 256, 384}) {
    for (std::int64_t const m : {edge - 1, edge, edge + 1}) {
      EXPECT_TRUE(same(search(some, queries.slice(0, m), 5), expected.slice(0, m))) << m;
    }
  }
  for (std::int64_t const edge : {2, 16, 32, 64, 128, 256, 1024, 2048}) {
    for (std::int64_t const k : {edge - 1, edge, edge + 1}) {
      EXPECT_TRUE(is_exact(references, queries.slice(0, 3), k));
    }
  }
}

TEST_P(Search, EveryScaleIsFiltered) {
  for (double const scale : {1e-30, 1e-6, 1e6, 1e30}) {
    PointSet const references = gaussian(float32, many, 16, 1, scale);
    PointSet const queries = gaussian(float32, 10, 16, 2, scale);
    for (Metric const metric : all_metrics) {
      options.metric = metric;
      EXPECT_TRUE(is_exact(references, queries, 10)) << scale;
      EXPECT_TRUE(was_filtered()) << scale;
    }
  }
}

TEST_P(Search, ExtremesOfEachType) {
  // Subnormal values, keys that underflow in part or altogether, and values near the largest.
  for (auto const& [type, scale] : {std::pair{float16, 1e-6},
                                    {float16, 1e4},
                                    {float32, 1e-42},
                                    {float32, 5e37},
                                    {float64, 1e-161},
                                    {float64, 1e-300},
                                    {float64, 1e150}}) {
    PointSet const references = gaussian(type, many, 6, 1, scale);
    for (Metric const metric : {Metric::euclidean, Metric::inner_product}) {
      options.metric = metric;
      EXPECT_TRUE(is_exact(references, gaussian(type, 6, 6, 2, scale), 5)) << scale;
    }
  }
}

TEST_P(Search, SelfSearch) {
  for (Metric const metric : all_metrics) {
    options.metric = metric;
    for (Self const self : {Self::exclude, Self::first}) {
      EXPECT_TRUE(is_exact(grid(uint8, 500, 3, 1, 4), 12, self));
      EXPECT_TRUE(is_exact(gaussian(float16, 70, 9, 1), 69, self));
    }
  }
  options.metric = Metric::euclidean;
  EXPECT_TRUE(is_exact(gaussian(float32, 5000, 5, 1), 3, Self::exclude));
  EXPECT_TRUE(was_filtered());
}

/// Points of a kind, place and size that `random` picks. `seed` picks the sample.
PointSet random_points(Random random, std::int64_t rows, std::int64_t d, std::uint64_t seed) {
  ElementType const type =
      random.one_of({float16, float32, float32, float64, float64, int8, uint8});
  bool const wide = size_of(type) > 2;
  double const scale = wide ? std::pow(10.0, static_cast<double>(random.between(-30, 30))) : 1;
  double const offset = wide ? scale * random.one_of({0.0, 3.0, -1e3, 1e6}) : 0;
  switch (random.between(0, 3)) {
  case 0:
    return grid(type, rows, d, seed, random.between(1, 6));
  case 1:
    return clusters(type, rows, d, seed, random.between(1, 40), wide ? 1e4 : 30);
  default:
    return gaussian(type, rows, d, seed, scale, offset);
  }
}

TEST_P(Search, RandomCases) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    std::int64_t const n =
        random.between(1, random.one_of<std::int64_t>({20, 3000, many, 2 * many}));
    std::int64_t const m = random.between(1, random.one_of({4, 80}));
    std::int64_t const d = random.between(1, random.one_of({4, 20, 70}));
    std::int64_t const k =
        random.between(1, std::min(n, random.one_of<std::int64_t>({3, 30, 600})));
    options.metric = all_metrics[random.between(0, 3)];
    options.borrow = seed % 2 == 0;
    // One time in four the queries have nothing in common with the references.
    Random const query_kind = random.between(0, 3) == 0 ? Random(~seed) : random;
    EXPECT_TRUE(is_exact(random_points(random, n, d, 2 * seed),
                         random_points(query_kind, m, d, 2 * seed + 1), k))
        << "seed " << seed;
  }
}

} // namespace
} // namespace kith::test
