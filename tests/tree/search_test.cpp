#include "compare.hpp"
#include "support/oracle.hpp"

#include <cmath>
#include <functional>

namespace kith::test {
namespace {

TEST(Tree, GivesTheOraclesAnswer) {
  Trial trial(uniform(float32, 3000, 3, 1));
  for (Self const self : {Self::exclude, Self::first}) {
    trial.self = self;
    EXPECT_TRUE(
        same(trial.run(Algorithm::tree).answer, oracle::search(trial.references, 10, self)));
  }
  trial.queries = gaussian(float64, 300, 3, 2);
  EXPECT_TRUE(same(trial.run(Algorithm::tree).answer,
                   oracle::search(trial.references, *trial.queries, 10)));
}

TEST(Tree, TakesAnyK) {
  Trial trial(uniform(float32, 1100, 3, 3));
  trial.float32_distances = true;
  for (std::int64_t const k : {1, 5, 6, 7, 8, 16, 21, 22, 64, 69, 70, 133, 134, 261, 262, 1099}) {
    trial.k = k;
    EXPECT_TRUE(trial.agrees());
  }
}

TEST(Tree, TakesSizesAtTheEdgesOfLeavesAndLevels) {
  for (std::int64_t const n : {1, 2, 7, 8, 9, 63, 64, 65, 511, 512, 513, 4097}) {
    Trial trial(uniform(float32, n, 2, 4));
    trial.self = Self::first;
    trial.k = std::min<std::int64_t>(n, 9);
    EXPECT_TRUE(trial.agrees());
    trial.queries = uniform(float32, n % 40, 2, 5);
    EXPECT_TRUE(trial.agrees());
  }
}

TEST(Tree, AgreesOnRandomCases) {
  Random random(6);
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    auto const d = random.one_of<std::int64_t>({1, 2, 2, 3, 3, 3, 4, 5, 8});
    auto const kind = random.between(0, 2);
    auto const make = [&](std::int64_t rows, std::uint64_t stream) {
      auto const type = random.one_of({float32, float32, float64, float64, ElementType::float16,
                                       ElementType::int8, ElementType::uint8});
      return kind == 0   ? gaussian(type, rows, d, stream)
             : kind == 1 ? grid(type, rows, d, stream, 6)
                         : clusters(type, rows, d, stream, 5, 100);
    };
    Trial trial(make(random.between(2, 900), seed));
    trial.k = random.between(1, std::min<std::int64_t>(trial.references.rows() - 1, 40));
    trial.self = random.one_of({Self::exclude, Self::first});
    if (seed % 2 == 0) {
      trial.queries = make(random.between(1, 300), seed + 1000);
    }
    trial.options.metric = random.one_of({Metric::euclidean, Metric::euclidean, Metric::sqeuclidean,
                                          Metric::manhattan, Metric::chebyshev});
    trial.options.box.resize(seed % 3 == 0 ? std::size_t(d) : 0);
    for (double& side : trial.options.box) {
      side = random.one_of({0.0, 1.7, 6.0, 1e6});
    }
    trial.options.index_offset = random.one_of<std::int64_t>({0, 1LL << 40});
    trial.float32_distances = random.between(0, 1) == 0;
    trial.queries_on_host = random.between(0, 1) == 0;
    EXPECT_TRUE(trial.agrees()) << "seed " << seed;
  }
}

/// Turns a uniform number into the coordinate of a row and a column.
using Shaper = std::function<double(double, std::int64_t, std::int64_t)>;

Trial shaped(ElementType type, Shaper const& shaper, std::int64_t rows = 4000) {
  Random random(7);
  PointSet points(type, rows, 3);
  points.fill([&](auto row, auto column) { return shaper(random.uniform(), row, column); });
  return Trial(points);
}

TEST(Tree, AnswersUnevenData) {
  std::vector<std::pair<char const*, Shaper>> const kinds{
      {"copies", [](double u, auto row, auto) { return row % 2 == 0 ? 0.5 : u; }},
      {"one point", [](double, auto, auto) { return 0.1; }},
      {"outlier", [](double u, auto row, auto) { return row == 5 ? 1e9 : u; }},
      {"out_of_range outlier", [](double u, auto row, auto) { return row == 5 ? 1e30 : u; }},
      {"line", [](double u, auto, auto column) { return column == 1 ? u : 3; }},
      {"plane", [](double u, auto, auto column) { return column == 1 ? 3 : u; }},
      {"dense core", [](double u, auto row, auto) { return row % 2 == 0 ? u : 0.3 + u / 1e4; }},
      {"many scales", [](double u, auto row, auto) { return u * std::pow(1e3, row % 6); }},
      {"survey", [](double u, auto, auto) { return 5e6 + std::round(u * 2e3) / 1e3; }},
      {"tiny", [](double u, auto, auto) { return u * 1e-30; }},
      {"huge", [](double u, auto, auto) { return u * 1e30; }},
      {"lattice",
       [](double, auto row, auto column) { return double((row >> 4 * column) % 16) * 0.1; }}};
  for (auto const& [name, shaper] : kinds) {
    for (ElementType const type : {float32, float64}) {
      Trial trial = shaped(type, shaper);
      trial.k = 20;
      EXPECT_TRUE(trial.agrees(0.9)) << name;
    }
  }
}

TEST(Tree, TellsApartWhatFloat32CannotHold) {
  for (double const unit : {1.0, 1e-170, 1e140}) {
    auto const shaper = [&](double u, std::int64_t row, std::int64_t) {
      return unit * (double(row % 50) + u * 1e-11);
    };
    EXPECT_TRUE(shaped(float64, shaper, 2000).agrees());
  }
}

// With float32 boxes alone, a query in such a clump would have so far to walk that it is scanned.
TEST(Tree, PrunesWithinClumpsThatFloat32CannotResolve) {
  auto const shaper = [](double u, std::int64_t row, std::int64_t column) {
    double const size = row % 3 == 0 ? 0 : row % 3 == 1 ? 1e-9 : 1e-14;
    return double((row + column) % 3) / 2 + u * size;
  };
  Trial trial = shaped(float64, shaper, 120'000);
  trial.queries = trial.references.slice(0, 90);
  EXPECT_TRUE(trial.agrees());
  trial.options.metric = Metric::manhattan;
  EXPECT_TRUE(trial.agrees());
  trial = shaped(
      float64, [](double u, std::int64_t row, auto) { return u * (row % 5 < 2 ? 1e-20 : 1e-5); },
      120'000);
  trial.queries = trial.references.slice(0, 90);
  EXPECT_TRUE(trial.agrees());

  for (Metric const metric : {Metric::euclidean, Metric::haversine}) {
    trial.references = uniform(float64, 80'000, 2, 1);
    trial.references.fill([&](auto row, auto column) {
      return double(row % 2) + 2e-8 * (trial.references.at(row, column) - 0.5);
    });
    trial.queries = trial.references.slice(0, 60);
    trial.options = {metric};
    trial.options.box.assign(metric == Metric::haversine ? 0 : 1, 2.0);
    trial.radii = std::nullopt;
    EXPECT_TRUE(trial.agrees());
    trial.radii = 3e-10;
    EXPECT_TRUE(trial.agrees());
  }
}

// The float32 estimates of these references are all but equal, and in another order than the keys.
TEST(Tree, KeepsNearTiesAtTheEndOfAList) {
  for (ElementType const type : {float32, float64}) {
    for (double const side : {0.0, 100.0}) {
      Trial trial(gaussian(float64, 4000, 3, 8));
      trial.queries = uniform(float64, 100, 3, 9);
      trial.queries->fill(
          [&](auto row, auto column) { return 99.9 * trial.queries->at(row, column); });
      PointSet points(type, 4000, 3);
      points.fill([&](std::int64_t row, std::int64_t column) {
        auto const at = [&](std::int64_t axis) { return trial.references.at(row, axis); };
        return trial.queries->at(row % 100, column) + at(column) / std::hypot(at(0), at(1), at(2));
      });
      trial.references = points;
      trial.options.box.assign(side > 0 ? 1 : 0, side);
      EXPECT_TRUE(trial.agrees());
    }
  }
}

TEST(Tree, LeavesToTheScanWhatItCannotPrune) {
  Trial trial = shaped(
      float32, [](double u, auto, auto) { return u; }, 20000);
  trial.queries = uniform(float32, 600, 3, 10);
  for (std::int64_t const step : {599, 2}) {
    for (std::int64_t row = 0; row < 600; row += step) {
      trial.queries->set(row, 0, 1e12);
    }
    EXPECT_TRUE(trial.agrees(0));
    EXPECT_LT(trial.run(Algorithm::tree).by_tree, 600);
  }
}

} // namespace
} // namespace kith::test
