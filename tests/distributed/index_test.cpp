#include "world.hpp"

#include <kith/index.hpp>

namespace kith::test {
namespace {

constexpr auto float32 = ElementType::float32;

/// Searches with even slices, and compares this rank's rows with the oracle's.
::testing::AssertionResult finds(PointSet const& references, PointSet const& queries,
                                 std::int64_t k, ExchangeOptions const& exchange = {}) {
  DistributedIndex const index(MPI_COMM_WORLD, {}, even_part(references), {}, exchange);
  Range const mine = even_slice(queries);
  return same(answer_of(index.search({}, part(queries, mine), k)),
              oracle::search(references, queries.slice(mine.first, mine.count), k));
}

TEST(DistributedIndex, AgreesWithTheOracleForAnySlicesTypesAndBatches) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    auto const type = random.one_of({float32, ElementType::float64, ElementType::float16,
                                     ElementType::int8, ElementType::uint8});
    std::int64_t const n = random.one_of({2, 7, 65, 900});
    std::int64_t const d = random.one_of({1, 3, 33});
    std::int64_t const m = random.between(0, 40);
    std::int64_t const k = random.between(1, std::min<std::int64_t>(n - 1, 70));
    PointSet const references =
        seed % 2 == 0 ? gaussian(type, n, d, seed) : grid(type, n, d, seed, 3);
    PointSet const queries = grid(random.one_of({type, ElementType::float64}), m, d, seed + 100, 3);
    Options const options{random.one_of(
        {Metric::euclidean, Metric::sqeuclidean, Metric::cosine, Metric::inner_product})};
    // Staged messages are what a GPU uses without GPU-aware MPI.
    ExchangeOptions const exchange{seed % 3 == 0 ? std::optional(false) : std::nullopt,
                                   random.one_of<std::int64_t>({0, 3 + n / 8})};

    Range const held = random_slice(references, random);
    Range const asked = random_slice(queries, random);
    DistributedIndex<double> const index(MPI_COMM_WORLD, {}, part(references, held), options,
                                         exchange);
    EXPECT_EQ(index.size(), n);
    EXPECT_EQ(index.index_offset(), held.first);
    EXPECT_TRUE(same(
        answer_of(index.search({}, part(queries, asked), k)),
        oracle::search(references, queries.slice(asked.first, asked.count), k, options.metric)));
    Self const self = random.one_of({Self::exclude, Self::first});
    EXPECT_TRUE(
        same(answer_of(index.search({}, k, self)),
             oracle::search(references, k, self, options.metric).slice(held.first, held.count)));
  }
}

TEST(DistributedIndex, KMayExceedEveryShard) {
  EXPECT_TRUE(finds(gaussian(float32, 5, 2, 1), gaussian(float32, 9, 2, 2), 4));
  EXPECT_TRUE(finds(gaussian(float32, 6000, 4, 1), gaussian(float32, 5, 4, 2), 5000));
}

TEST(DistributedIndex, BatchesOfOneQueryLeaveRanksWithNothingToMerge) {
  EXPECT_TRUE(finds(gaussian(float32, 50, 2, 1), gaussian(float32, 7, 2, 2), 3, {false, 1}));
}

// Batches this large are searched under shared thresholds, and here many keys equal them.
TEST(DistributedIndex, SharedThresholdsKeepTies) {
  EXPECT_TRUE(finds(grid(float32, 3000, 4, 1, 4), grid(float32, 4500, 4, 2, 4), 20, {{}, 2250}));
  EXPECT_TRUE(finds(gaussian(float32, 6, 4, 1), gaussian(float32, 2100, 4, 2), 5));
}

// In sorted data a rank holds all of a query's neighbours or none, so guesses from it are far out.
TEST(DistributedIndex, GuessesThatAreTooLowAreMadeGood) {
  PointSet points = gaussian(float32, 2100, 2, 1);
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    points.set(row, 0, static_cast<double>(row) / 10);
  }
  EXPECT_TRUE(finds(points, points, 100));
  EXPECT_TRUE(finds(points, gaussian(float32, 1100, 2, 2, 100, 100), 100));
}

TEST(DistributedIndex, IndicesMayExceed32BitsInAnyRankOrder) {
  PointSet const references = grid(float32, 40 * ranks(), 3, 1, 3);
  std::int64_t const base = (std::int64_t{1} << 32) - 20;
  Range const held{40 * (ranks() - 1 - my_rank()), 40};
  Options options;
  options.index_offset = base + held.first;
  DistributedIndex const index(MPI_COMM_WORLD, {}, part(references, held), options);
  EXPECT_TRUE(
      same(answer_of(index.search({}, 30)),
           oracle::search(references, 30, Self::exclude).slice(held.first, 40).with_offset(base)));
}

TEST(DistributedIndex, TakesDeviceViewsInAnyLayoutAndEmptyOnes) {
  PointSet const points = gaussian(ElementType::float64, 30, 5, 1);
  Kokkos::View<double**, Kokkos::LayoutLeft, MemorySpace> view;
  if (is_last()) {
    view = decltype(view)("points", 30, 5);
    auto const host = Kokkos::create_mirror_view(view);
    for (int at = 0; at < 150; ++at) {
      host(at / 5, at % 5) = points.at(at / 5, at % 5);
    }
    Kokkos::deep_copy(view, host);
  }
  ExecutionSpace const space;
  DistributedIndex const index(MPI_COMM_WORLD, space, view);
  Neighbours<double> const found = index.search(space, view, 4);
  EXPECT_EQ(index.dimension(), 5);
  EXPECT_TRUE(
      same(answer_of(found), oracle::search(points, points.slice(0, is_last() ? 30 : 0), 4)));
}

TEST(DistributedIndex, SummaryIsTheSameBitsAsOnOneRank) {
  PointSet points = gaussian(ElementType::float64, 500, 3, 1);
  points.set(0, 0, 1e100);
  points.set(499, 0, -1e100);
  Random random(5);
  Summary const whole = Index<double>({}, points_of(points)).summary();
  Summary const found =
      DistributedIndex<double>(MPI_COMM_WORLD, {}, part(points, random_slice(points, random)))
          .summary();
  EXPECT_EQ(found.count, 500);
  EXPECT_EQ(found.minimum, whole.minimum);
  EXPECT_EQ(found.maximum, whole.maximum);
  EXPECT_EQ(found.sum, whole.sum);
}

TEST(DistributedIndex, LeavesTheCallersMessagesAlone) {
  int received = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  EXPECT_TRUE(finds(gaussian(float32, 50, 2, 1), gaussian(float32, 20, 2, 2), 3));
  int const sent = 42;
  MPI_Send(&sent, 1, MPI_INT, my_rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
}

} // namespace
} // namespace kith::test
