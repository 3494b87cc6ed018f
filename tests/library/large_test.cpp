// Large inputs, above all products of two sizes that do not fit 31 bits.
#include "fixture.hpp"

#include "base/system_memory.hpp"
#include "base/upload.hpp"
#include "engine/planner.hpp"
#include "support/views.hpp"

#include <kith/index.hpp>

#include <numeric>

namespace kith::test {
namespace {

/// Compares the last rows of a search with the oracle's.
void check_last_rows(PointSet const& references, PointSet const& queries, std::int64_t k) {
  ExecutionSpace const space;
  auto const [indices, distances] =
      Index<float>(space, points_of(references)).search(space, points_of(queries), k);
  std::pair const last(queries.rows() - 20, queries.rows());
  Neighbours<float> const found{Kokkos::subview(indices, last, Kokkos::ALL),
                                Kokkos::subview(distances, last, Kokkos::ALL)};
  EXPECT_TRUE(same(answer_of(found), oracle::search(references, queries.slice(last.first, 20), k)));
}

// A GPU gets so many bytes in slices, each from several threads.
TEST(Large, UploadArrivesWhole) {
  ExecutionSpace const space;
  std::vector<std::uint32_t> values(37'000'003);
  std::iota(values.begin(), values.end(), 1U);
  auto const count = static_cast<std::int64_t>(values.size());
  Vector<std::uint32_t> const copy("Kith::Test::copy", values.size() + 1);
  upload_bytes(space, values.data(), copy.data(), 4 * count);
  values.push_back(0);
  EXPECT_TRUE(fetch(space, copy.data(), count + 1) == values);
}

TEST(Large, ReferencesTimesQueries) {
  check_last_rows(gaussian(float32, 70'001, 8, 1), gaussian(float32, 31'001, 8, 2), 2);
}

TEST(Large, QueriesTimesK) {
  if (!on_gpu || free_device_memory() < 35'000'000'000) {
    GTEST_SKIP() << "needs a GPU with 35 GB free";
  }
  check_last_rows(gaussian(float32, 1'025, 2, 1), gaussian(float32, 2'100'000, 2, 2), 1'024);
}

TEST(Large, ReferencesTimesDimension) {
  constexpr std::int64_t n = 2'110'000;
  constexpr std::int64_t d = 1'021;
  Options options;
  options.borrow = true;
  // A CPU's prepared copy would take 9 GB and half a minute.
  options.filter = on_gpu ? Filter::automatic : Filter::none;
  std::int64_t const needed =
      n * d + Planner(this_machine(), options, ElementType::uint8, d).built_bytes(n);
  if (free_device_memory() < needed + needed / 2) {
    GTEST_SKIP() << "needs " << (needed + needed / 2) / 1'000'000 << " MB free";
  }
  // The last rows are the nearest, since the others are zero.
  ExecutionSpace const space;
  PointSet const last = gaussian(uint8, 1'000, d, 1);
  PointSet const queries = gaussian(uint8, 2, d, 2);
  Matrix<std::uint8_t> const references("Kith::Test::points", n, d);
  Kokkos::deep_copy(Kokkos::subview(references, std::pair(n - last.rows(), n), Kokkos::ALL),
                    Kokkos::View<std::uint8_t const**, Kokkos::LayoutRight, Kokkos::HostSpace>(
                        reinterpret_cast<std::uint8_t const*>(last.bytes().data()), 1'000, d));
  EXPECT_TRUE(
      same(answer_of(Index(space, references, options).search(space, points_of(queries), 5)),
           oracle::search(last, queries, 5).with_offset(n - last.rows())));
}

} // namespace
} // namespace kith::test
