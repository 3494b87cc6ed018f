#include "files.hpp"

#include <sys/stat.h>

#include <map>

namespace kith::io::test {
namespace {

using Binary = Files;

std::string idx(char type, std::vector<std::uint32_t> const& extents, std::string const& data) {
  return std::string{0, 0, type, static_cast<char>(extents.size())} + bytes_of(extents, true) +
         data;
}

/// The rows (1, 2) and (3, 100) in each format.
std::map<std::string, std::string> samples() {
  std::string const two = bytes_of<std::int32_t>({2});
  std::string const bytes{1, 2, 3, 100};
  std::string const floats = bytes_of<float>({1, 2, 3, 100});
  return {{"a.npy", npy("<f4", "2, 2", floats)},
          {"a.FVecs", two + floats.substr(0, 8) + two + floats.substr(8)},
          {"a.ivecs", bytes_of<std::int32_t>({2, 1, 2, 2, 3, 100})},
          {"a.bvecs", two + bytes.substr(0, 2) + two + bytes.substr(2)},
          {"a.fbin", two + two + floats},
          {"a.U8BIN", two + two + bytes},
          {"a.i8bin", two + two + bytes},
          {"train-images-idx3-ubyte", idx(0x08, {2, 1, 2}, bytes)},
          {"train-images.idx3-ubyte", idx(0x08, {2, 2, 1}, bytes)},
          {"a-idx2-int", idx(0x0c, {2, 2}, bytes_of<std::int32_t>({1, 2, 3, 100}, true))},
          {"a.idx", idx(0x0d, {2, 2}, bytes_of<float>({1, 2, 3, 100}, true))}};
}

TEST_F(Binary, ReadsEachFormatPlainOrCompressed) {
  for (auto const& [name, bytes] : samples()) {
    for (std::string const& file : {save(name, bytes), save(name + ".gz", bytes)}) {
      EXPECT_EQ(values_of(file), (Values{1, 2, 3, 100})) << file;
      EXPECT_EQ(values_of(*open_reader(file), 1, 1), (Values{3, 100})) << file;
    }
  }
}

TEST_F(Binary, TellsSignedBytesFromUnsigned) {
  std::string const bytes = bytes_of<std::int32_t>({1, 1}) + "\xff";
  EXPECT_EQ(values_of(save("a.i8bin", bytes)), Values{-1});
  EXPECT_EQ(values_of(save("a.u8bin", bytes)), Values{255});
}

TEST_F(Binary, RefusesEveryCutAndAnyExtraByte) {
  for (auto const& [name, bytes] : samples()) {
    bool const counted = name.find("ecs") == std::string::npos;
    for (std::size_t size = 1; size < bytes.size(); ++size) {
      if (counted || size != bytes.size() / 2) {
        EXPECT_TRUE(refused(save(name, bytes.substr(0, size)), {"cut short"})) << size;
      }
    }
    EXPECT_TRUE(refused(save(name, ""), {"is empty"}));
    EXPECT_TRUE(refused(save(name, bytes + 'x'), {"bytes"}));
  }
}

TEST_F(Binary, RefusesWhatIsNotAFile) {
  EXPECT_TRUE(refused(path("missing.npy"), {"No such file"}));
  std::filesystem::create_directory(path("folder.npy"));
  EXPECT_TRUE(refused(path("folder.npy"), {"directory"}));
  ASSERT_EQ(mkfifo(path("pipe.npy").c_str(), 0600), 0);
  EXPECT_TRUE(refused(path("pipe.npy"), {"pipe"}));
}

TEST_F(Binary, RefusesAbsurdHeaders) {
  EXPECT_TRUE(refused(save("a.fbin", bytes_of<std::int32_t>({-1, 1000, 0})), {"4294967295 rows"}));
  EXPECT_TRUE(refused(save("a.fvecs", bytes_of<std::int32_t>({-4, 0})), {"-4 columns"}));
  EXPECT_TRUE(refused(save("a.idx", idx(8, {1, ~0U, ~0U, ~0U}, "")), {"columns"}));
  EXPECT_TRUE(
      refused(save("a.ivecs", bytes_of<std::int32_t>({1, 7, 2, 7})), {"row 1", "2 values"}));
}

TEST_F(Binary, ReadsIdxLabelsOnlyAsLabels) {
  std::string const file = save("t-idx1-ubyte.gz", idx(8, {3}, {9, 0, 2}));
  EXPECT_EQ(open_labels(file, 3)->labels(1, 2), (Texts{"0", "2"}));
  EXPECT_TRUE(refused(file, {"holds labels"}));
}

TEST_F(Binary, ChecksGzipData) {
  std::string const bytes = samples().at("a.fbin");
  save("1.gz", bytes.substr(0, 11));
  save("2.gz", bytes.substr(11));
  std::string members = contents("1.gz") + contents("2.gz");
  EXPECT_EQ(values_of(save("a.fbin.GZ", members)), (Values{1, 2, 3, 100}));
  EXPECT_TRUE(refused(save("a.fbin.GZ", members.substr(0, members.size() - 1)), {"cut short"}));
  members[members.size() - 6] ^= 1;
  EXPECT_TRUE(refused(save("a.fbin.GZ", members), {"damaged"}));
  EXPECT_TRUE(refused(save("a.fbin.GZ", bytes), {"not gzip"}));
}

TEST_F(Binary, ReadsALargeGzipFileInAnyOrder) {
  constexpr std::int32_t rows = 70;
  constexpr std::int32_t columns = 1000003;
  std::string bytes = bytes_of<std::int32_t>({rows, columns});
  for (char row = 0; row < rows; ++row) {
    bytes.append(columns, row);
  }
  auto const reader = open_reader(save("a.u8bin.gz", bytes));
  for (int const row : {69, 0, 4, 67, 33, 32}) {
    EXPECT_TRUE(values_of(*reader, row, 1) == Values(columns, row)) << row;
  }
}

TEST_F(Binary, JoinsSeveralFiles) {
  Texts paths;
  Values expected;
  for (int i = 0; i < 100; ++i) {
    std::vector<float> const column(static_cast<std::size_t>(i % 3), static_cast<float>(i));
    paths.push_back(
        save(std::to_string(i) + ".fbin", bytes_of<std::int32_t>({i % 3, 1}) + bytes_of(column)));
    expected.insert(expected.end(), column.begin(), column.end());
  }
  auto const set = open_set(paths);
  EXPECT_EQ(values_of(*set, 0, set->rows()), expected);
  EXPECT_EQ(values_of(*set, 2, 3), (Values{2, 4, 5}));
  EXPECT_EQ(set->place(98, 0), paths[98] + ", row 1, column 0");

  paths.push_back(save("wider.npy", samples().at("a.npy")));
  EXPECT_TRUE(fails([&] { open_set(paths); }, {"wider.npy", "2 float32", "1 float32"}));
}

} // namespace
} // namespace kith::io::test
