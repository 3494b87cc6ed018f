#include "base/kokkos_compat.hpp"
#include "support/sources.hpp"
#include "world.hpp"

#include <kith/learn.hpp>

#include <cmath>

namespace kith::test {
namespace {

template <class View, class... Extents>
View on_device(std::vector<typename View::value_type> const& values, Extents... extents) {
  View view("values", static_cast<std::size_t>(extents)...);
  auto const host = Kokkos::create_mirror_view(view);
  std::copy(values.begin(), values.end(), host.data());
  Kokkos::deep_copy(view, host);
  return view;
}

// Index is checked against the oracle elsewhere. The large case has ranks share guesses.
TEST(DistributedIndex, RestrictsAndSearchesRadiiAsIndexDoes) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::int64_t const n = seed < 2 ? 1100 : random.one_of({5, 90});
    PointSet const references = grid(ElementType::float32, n, 3, seed, 9);
    PointSet const queries = grid(ElementType::float32, n, 3, seed + 100, 9);
    Restriction all;
    all.groups = seed % 2 == 0 ? Groups::own : Groups::others;
    all.allowed = seed % 3 == 0 ? std::optional(std::vector<std::int64_t>()) : std::nullopt;
    std::vector<double> radii;
    for (std::int64_t row = 0; row < n; ++row) {
      all.reference_groups.push_back(row * 3 / n);
      all.query_groups.push_back(random.between(0, 3));
      radii.push_back(3 * random.uniform());
      if (all.allowed && random.uniform() < 0.5) {
        all.allowed->push_back(row);
      }
    }
    Range const held = random_slice(references, random);
    Range const asked = random_slice(queries, random);
    Restriction const mine{all.allowed, all.groups, values_of(all.reference_groups, held),
                           values_of(all.query_groups, asked)};
    Index<double> const whole({}, points_of(references));
    DistributedIndex<double> const index(MPI_COMM_WORLD, {}, part(references, held), {},
                                         {false, seed < 2 ? 0 : 40});
    std::int64_t const k = std::min<std::int64_t>(n - 1, 30);
    EXPECT_TRUE(rows_of(index.search({}, part(queries, asked), k, mine)) ==
                values_of(rows_of(whole.search({}, points_of(queries), k, all)), asked));
    EXPECT_TRUE(rows_of(index.search({}, k, Self::exclude, mine)) ==
                values_of(rows_of(whole.search({}, k, Self::exclude, all)), held));
    EXPECT_TRUE(rows_of(index.radius({}, part(queries, asked), values_of(radii, asked), mine)) ==
                values_of(rows_of(whole.radius({}, points_of(queries), radii, all)), asked));
    EXPECT_EQ(on_host(index.count({}, 2.0, Self::first)),
              values_of(on_host(whole.count({}, 2.0, Self::first)), held));
  }
}

// So few references are eligible that they are copied out, on some ranks or on all.
TEST(DistributedIndex, NarrowRestrictionsKeepIndicesAndTies) {
  // A GPU searches a small set whole in less time than it takes to copy the subsets.
  PointSet const points = grid(ElementType::float32, on_gpu ? 300'000 : 20'000, 40, 1, 2);
  Random random(3);
  Range const held = random_slice(points, random);
  Index<double> const whole({}, points_of(points));
  DistributedIndex<double> const index(MPI_COMM_WORLD, {}, part(points, held));
  for (int const kind : {0, 1, 2}) {
    Restriction all{std::vector<std::int64_t>(), kind > 0 ? Groups::own : Groups::all};
    for (std::int64_t row = 0; row < points.rows(); ++row) {
      if (random.uniform() < (kind > 0 ? 0.9 : 0.1)) {
        all.allowed->push_back(row);
      }
      all.reference_groups.push_back(kind == 1 ? row / (points.rows() / 5 - 1) : row % 7);
    }
    Restriction mine{all.allowed, all.groups, values_of(all.reference_groups, held)};
    if (kind == 0) {
      all.reference_groups = mine.reference_groups = {};
    }
    std::int64_t const before = index.statistics().subset;
    EXPECT_TRUE(rows_of(index.search({}, 12, Self::exclude, mine)) ==
                values_of(rows_of(whole.search({}, 12, Self::exclude, all)), held))
        << kind;
    Communicator const comm(MPI_COMM_WORLD);
    EXPECT_GT(comm.reduced(index.statistics().subset - before, Reduction::maximum), 0) << kind;
  }
}

TEST(DistributedIndex, StreamsItsSliceOfASourceAndHandsOverBatchesInOrder) {
  PointSet const references = grid(ElementType::float32, 2000 * ranks(), 100, 1, 2);
  PointSet const queries = grid(ElementType::float32, 50, 100, 2, 2);
  Index<double> const whole({}, points_of(references));
  Options options;
  options.memory = 700'000;
  DistributedIndex<double> const index(MPI_COMM_WORLD, {}, source_of(references), options,
                                       {{}, 20});
  for (Kind const kind : {Kind::nearest, Kind::within}) {
    Request const request{kind, source_of(queries), 5, 6.3, ElementType::float64};
    EXPECT_EQ(index.plan(request).holding, Holding::streamed);
    Rows const expected = rows_of(whole.answer({}, request));
    EXPECT_TRUE(rows_of(index.answer({}, request)) == values_of(expected, even_slice(queries)));
    Range taken{0, 10};
    index.answer({}, request, {},
                 {[&](Batch const& batch) {
                    taken = {taken.end(), batch.done - taken.end()};
                    Range const mine = Partition(taken, ranks())[my_rank()];
                    EXPECT_EQ(batch.first, mine.first);
                    EXPECT_TRUE(rows_of(batch.result) == values_of(expected, mine));
                  },
                  taken.end()});
    EXPECT_EQ(taken.end(), 50);
  }
}

TEST(DistributedIndex, OneRankCancelsAll) {
  PointSet const points = grid(ElementType::float32, 100, 12, 1, 5);
  DistributedIndex<> const index(MPI_COMM_WORLD, {}, even_part(points), {}, {{}, 20});
  Request request{Kind::nearest, Self::exclude, 3};
  request.progress = [](double /*done*/) { return !is_last(); };
  EXPECT_THROW(index.answer({}, request), Cancelled);
  EXPECT_EQ(index.search({}, 3).indices.extent(0), std::size_t(even_slice(points).count));
}

TEST(DistributedIndex, RadiusLeavesOutThePointItselfUnderAnyOffsets) {
  PointSet const points = grid(ElementType::float32, 20 * ranks(), 2, 1, 4);
  Range const held{20 * (ranks() - 1 - my_rank()), 20};
  Options options;
  options.index_offset = held.first;
  DistributedIndex<double> const index(MPI_COMM_WORLD, {}, part(points, held), options);
  EXPECT_TRUE(rows_of(index.radius({}, 1.0)) ==
              values_of(rows_of(Index<double>({}, points_of(points)).radius({}, 1.0)), held));
  EXPECT_TRUE(holds(error_of([&] { index.radius({}, is_last() ? -1.0 : 1.0); }), "cannot be -1"));
  EXPECT_TRUE(holds(error_of([&] { index.search({}, 1, Self::exclude, {{{20 * ranks()}}}); }),
                    "the allow-list has the index"));
}

TEST(Learning, VotesAndMeansIgnorePadding) {
  Neighbours<double> const found{
      on_device<Matrix<std::int64_t>>({0, 1, -1, -1, -1, -1}, 2, 3),
      on_device<Matrix<double>>({1, 3, HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL}, 2, 3)};
  auto const labels = on_device<Counts>({1, 0}, 2);
  using Whole = std::vector<std::int64_t>;
  EXPECT_EQ(on_host(vote({}, found, labels)), (Whole{0, -1}));
  EXPECT_EQ(on_host(vote({}, found, labels, {Weights::distance})), (Whole{1, -1}));
  EXPECT_EQ(on_host(probabilities({}, found, labels, 2)), (std::vector{0.5, 0.5, 0.0, 0.0}));
  auto const means = on_host(regress({}, found, on_device<Matrix<double>>({2, 5}, 2, 1)));
  EXPECT_EQ(means[0], 3.5);
  EXPECT_TRUE(std::isnan(means[1]));
  EXPECT_EQ(score_votes({}, labels, on_device<Counts>({0, 0}, 2), 2, MPI_COMM_WORLD).confusion,
            (Whole{ranks(), 0, ranks(), 0}));
  expect_error("beyond the 1 labels", [&] { vote({}, found, on_device<Counts>({0}, 1)); });
  expect_error("class number", [&] { probabilities({}, found, labels, 1); });
}

TEST(Learning, ScalingAndScoresDoNotDependOnTheSlices) {
  PointSet const points = gaussian(ElementType::float64, 500, 3, 1, 1e3, 1e9);
  Random random(2);
  Points const mine = part(points, random_slice(points, random));
  Scaling const alone = fit_scaling({}, points_of(points), Scale::standard);
  Scaling const shared = fit_scaling({}, mine, Scale::standard, MPI_COMM_WORLD);
  EXPECT_EQ(shared.origin, alone.origin);
  EXPECT_EQ(shared.unit, alone.unit);

  // Standard scores have variance 1, so an offset of a half gives an R² of three quarters.
  Scaling shifted = alone;
  shifted.origin[0] += alone.unit[0] / 2;
  auto const score = [&](Points const& rows, MPI_Comm comm) {
    return score_regression({}, scaled({}, rows, alone), scaled({}, rows, shifted), comm);
  };
  RegressionScores const scores = score(mine, MPI_COMM_WORLD);
  EXPECT_NEAR(scores.rmse[0], 0.5, 1e-9);
  EXPECT_NEAR(scores.r2[0], 0.75, 1e-9);
  EXPECT_EQ(scores.r2, score(points_of(points), MPI_COMM_NULL).r2);
}

} // namespace
} // namespace kith::test
