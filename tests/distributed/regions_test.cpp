#include "features/ranking.hpp"
#include "world.hpp"

#include <cmath>

namespace kith::test {
namespace {

constexpr auto float32 = ElementType::float32;
constexpr auto float64 = ElementType::float64;
constexpr ExchangeOptions in_regions{std::nullopt, 0, true};

/// `shaper` turns a uniform number into the coordinate of a row and a column.
template <class Shaper>
PointSet shaped(ElementType type, std::int64_t rows, std::int64_t columns, Shaper const& shaper) {
  Random random(static_cast<std::uint64_t>(rows));
  PointSet points(type, rows, columns);
  points.fill([&](auto row, auto column) { return shaper(random.uniform(), row, column); });
  return points;
}

PointSet uniform(std::int64_t rows) {
  return shaped(float32, rows, 3, [](double u, auto...) { return u; });
}

std::int64_t of_all(std::int64_t mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

/// Every kind of search, in regions and by one rank's scan.
struct Trial {
  PointSet references;
  PointSet queries;
  std::int64_t k;
  double radius;
  Options options{};
  ExchangeOptions exchange = in_regions;
  Restriction all{};

  void expect_alike(Random& random) const {
    Range const held = random_slice(references, random);
    Range const asked = random_slice(queries, random);
    Restriction mine = all;
    if (all.groups != Groups::all) {
      mine.reference_groups = values_of(all.reference_groups, held);
      mine.query_groups = values_of(all.query_groups, asked);
    }
    std::vector<double> radii(static_cast<std::size_t>(queries.rows()));
    std::generate(radii.begin(), radii.end(), [&] { return 2 * radius * random.uniform(); });
    Self const self = all.restricts() ? Self::exclude : random.one_of({Self::exclude, Self::first});

    Options scan = options;
    scan.algorithm = Algorithm::scan;
    scan.working_memory = 0;
    Index<double> const whole({}, points_of(references), scan);
    DistributedIndex<double> const index(MPI_COMM_WORLD, {}, part(references, held), options,
                                         exchange);
    EXPECT_TRUE(rows_of(index.search({}, part(queries, asked), k, mine)) ==
                values_of(rows_of(whole.search({}, points_of(queries), k, all)), asked));
    EXPECT_TRUE(rows_of(index.search({}, k, self, mine)) ==
                values_of(rows_of(whole.search({}, k, self, all)), held));
    EXPECT_TRUE(rows_of(index.radius({}, part(queries, asked), values_of(radii, asked), mine)) ==
                values_of(rows_of(whole.radius({}, points_of(queries), radii, all)), asked));
    EXPECT_TRUE(rows_of(index.radius({}, radius, self, mine)) ==
                values_of(rows_of(whole.radius({}, radius, self, all)), held));
    EXPECT_EQ(on_host(index.count({}, radius, self, mine)),
              values_of(on_host(whole.count({}, radius, self, all)), held));
    EXPECT_EQ(of_all(index.exchange_statistics().visits) > 0, ranks() > 1);
  }
};

TEST(Regions, AgreeWithOneRankOnRandomCases) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    auto const d = random.one_of<std::int64_t>({1, 2, 3, 3, 5, 8});
    auto const make = [&](std::int64_t rows, std::uint64_t stream) {
      auto const type =
          random.one_of({float32, float32, float64, ElementType::float16, ElementType::uint8});
      return seed % 2 == 0 ? gaussian(type, rows, d, stream) : grid(type, rows, d, stream, 6);
    };
    auto const n = random.one_of<std::int64_t>({2, 7, 300, 700});
    Trial trial{make(n, seed), make(random.between(0, 200), seed + 100),
                random.between(1, std::min<std::int64_t>(n - 1, seed % 4 == 0 ? 299 : 20)), 1};
    trial.options.metric = random.one_of({Metric::euclidean, Metric::sqeuclidean, Metric::manhattan,
                                          Metric::chebyshev, Metric::minkowski});
    trial.options.p = trial.options.metric == Metric::minkowski ? random.one_of({1.5, 3.0}) : 2;
    trial.options.images = Images::nearest;
    trial.options.box.resize(seed % 3 == 0 ? std::size_t(d) : 0);
    for (double& side : trial.options.box) {
      side = random.one_of({0.0, 1.7, 6.0});
    }
    trial.options.algorithm = random.one_of({Algorithm::automatic, Algorithm::tree});
    trial.exchange = {seed % 5 < 2 ? std::optional(false) : std::nullopt,
                      random.one_of<std::int64_t>({0, 0, 250}), true};
    trial.all.groups = random.one_of({Groups::all, Groups::all, Groups::own, Groups::others});
    for (std::int64_t row = 0; trial.all.groups != Groups::all && row < 700; ++row) {
      trial.all.reference_groups.push_back(random.between(0, 5));
      trial.all.query_groups.push_back(random.between(0, 6));
    }
    if (trial.all.groups != Groups::all) {
      trial.all.reference_groups.resize(std::size_t(n));
      trial.all.query_groups.resize(std::size_t(trial.queries.rows()));
    }
    if (double const fraction = random.one_of({1.0, 1.0, 0.5, 0.02}); fraction < 1) {
      trial.all.allowed.emplace();
      for (std::int64_t row = 0; row < n; ++row) {
        trial.all.allowed->insert(trial.all.allowed->end(), random.uniform() < fraction ? 1 : 0,
                                  row);
      }
    }
    trial.expect_alike(random);
  }
}

TEST(Regions, TakeUnevenData) {
  using Shaper = std::function<double(double, std::int64_t, std::int64_t)>;
  std::vector<std::pair<char const*, Shaper>> const kinds{
      {"sorted",
       [](double u, auto row, auto column) { return column == 0 ? double(row) / 1e3 : u; }},
      {"outlier", [](double u, auto row, auto) { return row == 5 ? 1e30 : u; }},
      {"line", [](double u, auto, auto column) { return column == 1 ? 100 * u : 3; }},
      {"two sites", [](double u, auto row, auto) { return double(row % 2) * 1e9 + u; }}};
  Random random(1);
  for (auto const& [name, shaper] : kinds) {
    SCOPED_TRACE(name);
    Trial{shaped(float64, 1200, 3, shaper), shaped(float64, 200, 3, shaper), 9, 0.1}.expect_alike(
        random);
  }
}

TEST(Regions, ShareThousandsOfCopiesOfOnePoint) {
  PointSet const points =
      shaped(float32, 4000, 3, [](double u, auto row, auto) { return row % 4 > 0 ? 0.5 : u; });
  Range const mine = even_slice(points);
  DistributedIndex const index(MPI_COMM_WORLD, {}, part(points, mine), {}, in_regions);
  EXPECT_TRUE(
      same(answer_of(index.search({}, 20)),
           answer_of(Index({}, points_of(points)).search({}, 20)).slice(mine.first, mine.count)));
}

// The last reference and the last query of each kind are too far out to have a position.
TEST(Regions, WrapRoundBoxesAndTheSphere) {
  Random random(2);
  for (double const far : {1.0, 1e5}) {
    auto const make = [&](std::int64_t rows) {
      return shaped(float64, rows, 2, [&](double u, auto row, auto column) {
        return (u - 0.5) * (column == 0 ? M_PI : row == rows - 1 ? 7 * far : 7);
      });
    };
    Trial trial{make(900), make(150), 6, 0.2};
    trial.options.box = {M_PI, 2};
    trial.expect_alike(random);
    trial.options = {Metric::haversine};
    trial.expect_alike(random);
  }
}

// All queries lie in one region, which takes them a few at a time.
TEST(Regions, KeepToLittleMemory) {
  Random random(3);
  Trial trial{uniform(800), gaussian(float32, 700, 3, 1, 0.01, 0.1), 30, 0.1};
  trial.options.working_memory = 400'000;
  trial.expect_alike(random);
}

TEST(Regions, BreakTiesByIndexUnderAnyOffsets) {
  PointSet const points = grid(float32, 60 * ranks(), 2, 1, 4);
  std::int64_t const base = (std::int64_t{1} << 32) - 20;
  Range const held{60 * (ranks() - 1 - my_rank()), 60};
  Options options;
  options.index_offset = base + held.first;
  DistributedIndex const index(MPI_COMM_WORLD, {}, part(points, held), options, in_regions);
  EXPECT_TRUE(
      same(answer_of(index.search({}, 30)),
           oracle::search(points, 30, Self::exclude).slice(held.first, 60).with_offset(base)));
}

TEST(Regions, ThrowOneRanksErrorOnAll) {
  PointSet const references = uniform(300);
  PointSet queries = uniform(80);
  DistributedIndex const index(MPI_COMM_WORLD, {}, even_part(references), {}, {{}, 32, true});
  queries.set(79, 1, NAN);
  std::string const place = "queries, row 79, column 1";
  EXPECT_TRUE(holds(error_of([&] { index.search({}, even_part(queries), 3); }), place));
  EXPECT_TRUE(holds(error_of([&] { index.radius({}, even_part(queries), 0.1); }), place));
  queries.set(79, 0, 3e38);
  queries.set(79, 1, 3e38);
  EXPECT_TRUE(holds(error_of([&] { index.search({}, even_part(queries), 3); }), "query 79"));
  EXPECT_TRUE(same(answer_of(index.search({}, part(queries, {0, 9}), 3)),
                   oracle::search(references, queries.slice(0, 9), 3)));
}

TEST(Regions, AreLeftAloneWhereThereIsNoTree) {
  PointSet const references = gaussian(float32, 50, 20, 1);
  DistributedIndex const index(MPI_COMM_WORLD, {}, even_part(references), {}, in_regions);
  EXPECT_EQ(index.search({}, Points(nullptr, float32, 0, 3), 2).indices.size(), 0);
  Range const mine = even_slice(references);
  EXPECT_TRUE(same(answer_of(index.search({}, 2)),
                   oracle::search(references, 2, Self::exclude).slice(mine.first, mine.count)));
  EXPECT_EQ(index.exchange_statistics().partition_bytes, 0);
}

// With 27 times the points, a region's surface has 9 times as many.
TEST(Regions, ExchangeGrowsWithTheSurface) {
  if (ranks() == 1) {
    GTEST_SKIP() << "needs several ranks";
  }
  auto const bytes_for = [](std::int64_t n) {
    PointSet const points = uniform(n);
    DistributedIndex const index(MPI_COMM_WORLD, {}, even_part(points), {}, in_regions);
    index.search({}, 4);
    EXPECT_LT(of_all(index.exchange_statistics().visits), n + n / 2);
    return static_cast<double>(of_all(index.exchange_statistics().visit_bytes));
  };
  double const few = bytes_for(8000);
  EXPECT_NEAR(bytes_for(216'000) / few, 9, 1.5);
}

TEST(Regions, AreTakenOnlyWhereTheyPay) {
  PointSet const points = uniform(300'000);
  DistributedIndex const index(MPI_COMM_WORLD, {}, even_part(points));
  index.search({}, part(points, {0, 2}), 8);
  EXPECT_EQ(index.exchange_statistics().partition_bytes, 0);
  index.search({}, 8);
  EXPECT_EQ(index.exchange_statistics().partition_bytes > 0, ranks() > 1);
}

} // namespace
} // namespace kith::test
