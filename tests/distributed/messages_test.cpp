#include "world.hpp"

#include "distributed/transfers.hpp"
#include "engine/thresholds.hpp"

#include <cstdlib>

namespace kith::test {
namespace {

/// Sends a pattern to the next rank, and counts the wrong bytes from the one before.
std::int64_t pass_round(std::int64_t bytes, std::int64_t longest) {
  auto const pattern = [](std::int64_t at, int rank) { return static_cast<char>(at % 101 + rank); };
  Communicator const comm(MPI_COMM_WORLD);
  int const before = (my_rank() + ranks() - 1) % ranks();
  std::string sent(static_cast<std::size_t>(bytes), 0);
  std::string received = sent;
  for (std::int64_t at = 0; at < bytes; ++at) {
    sent.data()[at] = pattern(at, my_rank());
  }
  Transfers transfers(comm, longest);
  transfers.send((my_rank() + 1) % ranks(), sent.data(), bytes);
  transfers.receive(before, received.data(), bytes);
  transfers.wait();
  std::int64_t wrong = 0;
  for (std::int64_t at = 0; at < bytes; ++at) {
    wrong += received.data()[at] != pattern(at, before) ? 1 : 0;
  }
  return wrong;
}

TEST(Transfers, LongDataGoesAsSeveralMessages) {
  for (std::int64_t const bytes : {0, 1, 999, 1000, 1001, 12345}) {
    EXPECT_EQ(pass_round(bytes, 1000), 0) << bytes;
  }
}

TEST(Transfers, CountsMayExceed31Bits) {
  if (std::getenv("KITH_TEST_LARGE") == nullptr || ranks() > 2) {
    GTEST_SKIP() << "takes 4.3 GB a rank: set KITH_TEST_LARGE, on one or two ranks";
  }
  EXPECT_EQ(pass_round((std::int64_t{1} << 31) + 5, 1 << 30), 0);
}

TEST(Thresholds, AreSafeOrFoundToBeTooLow) {
  // Query 0: every rank has the keys 1, 2, 3 and so on. Query 1: only rank 0 has near ones.
  std::size_t const length = 2 * static_cast<std::size_t>(ranks());
  NeighbourLists const lists("lists", 2, length);
  auto const host = Kokkos::create_mirror_view(lists);
  for (std::size_t place = 0; place < length; ++place) {
    host(0, place) = {static_cast<double>(place + 1), 0};
    host(1, place) = {static_cast<double>(place + 1) + (my_rank() == 0 ? 0 : 1000), 0};
  }
  Kokkos::deep_copy(lists, host);
  Communicator const comm(MPI_COMM_WORLD);
  auto const keys = [](Vector<double> const& thresholds) {
    Kokkos::View<double*, Kokkos::HostSpace> const copy("copy", 2);
    Kokkos::deep_copy(copy, thresholds);
    return std::vector<double>{copy(0), copy(1)};
  };
  Vector<double> const safe = conservative_thresholds(comm, {}, lists);
  EXPECT_EQ(keys(safe), (std::vector{2.0, static_cast<double>(length)}));
  EXPECT_TRUE(unproved_queries(comm, {}, lists, safe).empty());

  // Rank 0 guesses for both. Its second key is enough for query 0 alone.
  Vector<double> const guesses = guess_thresholds(comm, {}, lists, {0, my_rank() == 0 ? 2 : 0}, 1);
  EXPECT_EQ(keys(guesses), (std::vector{2.0, 2.0}));
  EXPECT_EQ(unproved_queries(comm, {}, lists, guesses),
            std::vector<std::int64_t>(ranks() > 1 ? 1 : 0, 1));
}

} // namespace
} // namespace kith::test
