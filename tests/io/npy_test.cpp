#include "files.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace kith::io::test {
namespace {

class Npy : public Files {
protected:
  /// Reads the extremes of a type in each byte order, layout and header version.
  template <class Value>
  void check(std::string const& code, ElementType delivered,
             Value low = std::numeric_limits<Value>::lowest(),
             Value high = std::numeric_limits<Value>::max()) {
    std::vector<Value> const by_row{low, 1, 2, 3, 4, high};
    std::vector<Value> const by_column{low, 3, 1, 4, 2, high};
    for (int variant = 0; variant < 12; ++variant) {
      SCOPED_TRACE(code + ", variant " + std::to_string(variant));
      bool const big = variant % 2 == 1;
      bool const fortran = variant / 2 % 2 == 1;
      auto const reader =
          open_reader(save("a.npy", npy((big ? ">" : "<") + code, "2, 3",
                                        bytes_of(fortran ? by_column : by_row, big), fortran,
                                        static_cast<char>(1 + variant / 4))));
      EXPECT_EQ(reader->type(), delivered);
      EXPECT_EQ(reader->holds_float64(), code == "f8");
      EXPECT_EQ(values_of(*reader, 0, 2), Values(by_row.begin(), by_row.end()));
      EXPECT_EQ(values_of(*reader, 1, 1), Values(by_row.begin() + 3, by_row.end()));
    }
  }
};

TEST_F(Npy, ReadsEveryTypeOrderAndVersion) {
  check<std::int8_t>("i1", ElementType::int8);
  check<std::uint8_t>("u1", ElementType::uint8);
  check<std::uint8_t>("b1", ElementType::uint8);
  check<std::int16_t>("i2", ElementType::float32);
  check<std::uint16_t>("u2", ElementType::float32);
  check<std::int32_t>("i4", ElementType::float64);
  check<std::uint32_t>("u4", ElementType::float64);
  check<std::int64_t>("i8", ElementType::float64, INT64_MIN, std::int64_t{1} << 62);
  check<std::uint64_t>("u8", ElementType::float64, 0, std::uint64_t{1} << 63);
  check<std::uint16_t>("f2", ElementType::float16);
  check<float>("f4", ElementType::float32);
  check<double>("f8", ElementType::float64);
}

TEST_F(Npy, RefusesIntegersThatWouldRound) {
  for (std::int64_t const value : {(std::int64_t{1} << 53) + 1, INT64_MAX}) {
    EXPECT_TRUE(refused(save("a.npy", npy("<i8", "2, 2", bytes_of<std::int64_t>({0, 0, 0, value}))),
                        {"row 1, column 1", std::to_string(value)}));
  }
  EXPECT_TRUE(refused(save("a.npy", npy("<u8", "1, 1", bytes_of<std::uint64_t>({UINT64_MAX}))),
                      {"no exact float64"}));
}

TEST_F(Npy, ReadsSlicesThatSpanSeveralPieces) {
  constexpr std::size_t rows = 70001;
  constexpr std::size_t columns = 37;
  std::vector<float> by_row(rows * columns);
  std::iota(by_row.begin(), by_row.end(), 0.0F);
  std::vector<float> by_column(by_row.size());
  for (std::size_t i = 0; i < by_row.size(); ++i) {
    by_column[i % columns * rows + i / columns] = by_row[i];
  }
  Values const expected(by_row.begin() + 5 * columns, by_row.end() - columns);
  for (bool const fortran : {false, true}) {
    auto const reader = open_reader(
        save("a.npy", npy("<f4", "70001, 37", bytes_of(fortran ? by_column : by_row), fortran)));
    EXPECT_TRUE(values_of(*reader, 5, rows - 6) == expected);
    EXPECT_EQ(values_of(*reader, rows, 0), Values{});
    EXPECT_TRUE(fails([&] { values_of(*reader, rows, 1); }, {"cannot read"}));
  }
}

TEST_F(Npy, ExplainsArraysThatAreNotPoints) {
  std::string const data(24, '\0');
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "6,", data)), {"1-D", "reshape"}));
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "1, 2, 3", data)), {"3-D", "(1, 2, 3)"}));
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "", data)), {"0-D"}));
  EXPECT_TRUE(refused(save("a.npy", npy("<c8", "1, 3", data)), {"\"<c8\""}));
  EXPECT_TRUE(refused(save("a.npy", npy("|O", "1, 3", data)), {"\"|O\""}));
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "0, 3", "")), {"no rows"}));
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "3, 0", "")), {"0 columns"}));
  std::string record = npy("<f4", "6,", data);
  EXPECT_TRUE(refused(save("a.npy", record.replace(record.find("'<f4'"), 5, "[(x)]")), {"record"}));
}

TEST_F(Npy, ChecksTheHeaderAgainstTheSize) {
  std::string const data(24, '\0');
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "1, 3", data)), {"promises 1 rows", "24 bytes"}));
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "4611686018427387906, 3", data)), {"cut short"}));
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "1, 9999999999", data)), {"1 to 1048576"}));
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "-2, -3", data)), {"damaged"}));
  EXPECT_TRUE(refused(save("a.npy", npy("<f4", "2, 3", data, false, 4)), {"version 4"}));
  EXPECT_TRUE(refused(save("a.npy", "1,2,3\n"), {"not a .npy file"}));
  EXPECT_EQ(values_of(save("a.npy", npy("<f4", "2L, 3L", data))), Values(6));
}

TEST_F(Npy, SelectsColumnsByNumber) {
  std::string const file =
      save("a.npy", npy("<f4", "2, 4", bytes_of<float>({1, 2, 3, 0.1F, 5, 6, 7, NAN})));
  auto const reader = open_reader(file, {"2,0-1", "", "last"});
  EXPECT_EQ(values_of(*reader, 0, 2), (Values{3, 1, 2, 7, 5, 6}));
  EXPECT_EQ(reader->labels(0, 1), Texts{"0.1"});
  EXPECT_EQ(reader->place(1, 0), file + ", row 1, column 2");
  EXPECT_TRUE(fails([&] { reader->labels(0, 2); }, {"row 1, column 3", "not a finite"}));
  EXPECT_TRUE(refused(file, {"no column \"2-4\"", "0 to 3"}, {"2-4"}));
  EXPECT_TRUE(refused(file, {"column 1 is chosen twice"}, {"0-2", "", "1"}));
}

TEST_F(Npy, ReadsLabels) {
  std::string const wide = save("a.npy", npy("<i8", "2,", bytes_of<std::int64_t>({-1, INT64_MAX})));
  EXPECT_EQ(open_labels(wide, 2)->labels(0, 2), (Texts{"-1", "9223372036854775807"}));
  EXPECT_TRUE(fails([&] { open_labels(wide, 3); }, {"2 labels for 3 points"}));
  std::string const words =
      save("c.npy", npy(">U2", "2,", bytes_of<char32_t>({0xf6, 0, 'a', 'b'}, true)));
  EXPECT_EQ(open_labels(words, 2)->labels(0, 2), (Texts{"\xc3\xb6", "ab"}));
  EXPECT_TRUE(fails([&] { open_labels(words, 2)->targets(0, 2); }, {"strings"}));
  EXPECT_EQ(open_labels(save("d.npy", npy("|S2", "1,", {'a', 0})), 1)->labels(0, 1), Texts{"a"});
  std::string const half =
      save("b.npy", npy("<f2", "2, 2", bytes_of<std::uint16_t>({0x3c00, 0xc100, 1, 0x7bff})));
  EXPECT_EQ(open_labels(half, 2)->targets(0, 2), (Values{1, -2.5, 0x1p-24, 65504}));
}

} // namespace
} // namespace kith::io::test
