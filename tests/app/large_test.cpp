#include "program.hpp"

#include <cstdlib>
#include <fstream>

namespace kith::test {
namespace {

/// Products of sizes above 2^31. They take minutes, 13 GB of memory and 9 GB of disk.
class Large : public Program {
protected:
  void SetUp() override {
    if (std::getenv("KITH_TEST_LARGE") == nullptr) {
      GTEST_SKIP() << "set KITH_TEST_LARGE to run it";
    }
  }
};

constexpr auto uint8 = ElementType::uint8;

TEST_F(Large, ReferencesTimesDimensionAndTimesQueries) {
  std::int64_t const n = (1 << 24) + 5000;
  PointSet const references = grid(uint8, n, 128, 1, 256);
  // Near the last references, which lie past 2^31 bytes.
  PointSet queries = references.slice(n - 130, 130);
  queries.set(129, 0, 7);
  write_npy("r.npy", references);
  write_npy("q.npy", queries);
  Answer const expected = oracle::search(references, queries.slice(128, 2), 10);
  for (auto const& [ranks, options] : {std::pair{0, ""}, std::pair{2, " --memory 100MB"}}) {
    succeed(std::string("search --ref r.npy --query q.npy -k 10 --out i.npy --distances d.npy") +
                options,
            ranks);
    EXPECT_TRUE(same(read_answer("i.npy", "d.npy", 10).slice(128, 2), expected));
  }
}

TEST_F(Large, QueriesTimesK) {
  constexpr std::int64_t k = 512;
  std::int64_t const m = (1 << 22) + 100;
  PointSet const references = grid(uint8, k, 2, 1, 256);
  PointSet const queries = grid(uint8, m, 2, 2, 256);
  write_npy("r.npy", references);
  write_npy("q.npy", queries);
  succeed("search --ref r.npy --query q.npy -k 512 --out i.ivecs --memory 200MB --threads 1", 2);

  constexpr std::int64_t row_bytes = 4 * (k + 1);
  EXPECT_EQ(std::filesystem::file_size(folder / "i.ivecs"), m * row_bytes);
  std::ifstream file(folder / "i.ivecs", std::ios::binary);
  for (std::int64_t query = m - 1; query >= 0; query -= 40'009) {
    std::vector<std::int32_t> row(k);
    file.seekg(query * row_bytes + 4).read(reinterpret_cast<char*>(row.data()), 4 * k);
    EXPECT_EQ(std::vector<std::int64_t>(row.begin(), row.end()),
              oracle::search(references, queries.slice(query, 1), k).indices);
  }
}

} // namespace
} // namespace kith::test
