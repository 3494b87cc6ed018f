#include "base/arithmetic.hpp"
#include "filters/filter_task.hpp"
#include "scan/schedule.hpp"
#include "scan/scramble.hpp"
#include "support/generate.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

namespace kith::test {
namespace {

double binomial_tail(std::int64_t trials, double fraction, std::int64_t least) {
  auto const n = static_cast<double>(trials);
  double tail = 0;
  for (std::int64_t hits = least; hits <= trials; ++hits) {
    auto const i = static_cast<double>(hits);
    tail += std::exp(std::lgamma(n + 1) - std::lgamma(i + 1) - std::lgamma(n - i + 1) +
                     i * std::log(fraction) + (n - i) * std::log1p(-fraction));
  }
  return tail;
}

TEST(Schedule, GuessesFailNoMoreOftenThanTheRisk) {
  for (std::int64_t const k : {10, 100, 5000}) {
    for (double const fraction : {1.0 / 64, 1.0 / 8}) {
      std::int64_t const rank = likely_rank(k, fraction, 1e-4);
      EXPECT_LT(rank, k);
      EXPECT_LE(binomial_tail(k, fraction, rank), 1e-4);
    }
  }
}

TEST(Schedule, CoversEveryTileAndFitsItsLists) {
  Random random(3);
  auto const size = [&](double most) {
    return static_cast<std::int64_t>(std::pow(most, random.uniform()));
  };
  for (int trial = 0; trial < 5000; ++trial) {
    std::int64_t const n = size(4e9);
    Shape const shape{n, size(4e6), size(4096), size(static_cast<double>(n))};
    Schedule const schedule =
        plan_scan(shape, random.one_of({Caution::speculative, Caution::conservative}),
                  ScanCosts(this_machine(), shape,
                            random.one_of({Filter::avx2, Filter::wgmma, Filter::portable}), {}),
                  trial % 3 > 0);
    ASSERT_EQ(schedule.groups % groups_per_tile, 0);
    ASSERT_LE(schedule.groups, schedule.sample.end_tile * groups_per_tile);
    ASSERT_LE(schedule.groups, schedule.capacity);
    ASSERT_GE(schedule.groups, schedule.sample.rank);
    int scanned = 0;
    for (Stage const& stage : schedule.stages) {
      ASSERT_GT(stage.end_tile, scanned);
      scanned = stage.end_tile;
    }
    Stage const last = schedule.stages.empty() ? schedule.sample : schedule.stages.back();
    ASSERT_EQ(last.end_tile, divide_up(n, tile_rows));
    ASSERT_EQ(last.rank, shape.k);
    ASSERT_GE(schedule.capacity, shape.k);
  }
}

TEST(Scramble, VisitsEveryRowOnce) {
  for (std::int64_t const rows : {1, 2, 3, 6, 256, 1000, 30030}) {
    std::set<std::int64_t> seen;
    for (std::int64_t position = 0; position < rows; ++position) {
      seen.insert(Scramble(rows).row_at(position));
    }
    EXPECT_EQ(static_cast<std::int64_t>(seen.size()), rows);
    EXPECT_EQ(*seen.rbegin(), rows - 1);
  }
}

} // namespace
} // namespace kith::test
