#include "files.hpp"

namespace kith::io::test {
namespace {

using Signature = Files;
using namespace std::string_literals;

TEST_F(Signature, NamesFormatsThatCannotBeRead) {
  for (auto const& [name, start, format] : {std::tuple{"a.parquet", "PARE"s, "encrypted"},
                                            {"a.xlsx", "PK\3\4", "Excel"},
                                            {"a.csv", "PK\3\4", "zip archive"},
                                            {"a.npy", "\x80\4", "pickle"},
                                            {"a.feather", "FEA1", "version 1"},
                                            {"a.npz", "version https://git-lfs", "git lfs pull"},
                                            {"a.mat", "MATLAB 5.0 MAT-file", "-v7.3"},
                                            {"a.nc", "CDF\1", "classic NetCDF"},
                                            {"a.txt", "\x1f\x8b", "gzip"}}) {
    std::string const file = save(name, start + std::string(8, '\0'));
    EXPECT_TRUE(refused(file, {format, "cannot read"}));
    EXPECT_TRUE(refused(file + ":x", {format}));
  }
  EXPECT_EQ(values_of(save("a.csv", "PAR1,PAR2\n1,2\n")), (Values{1, 2}));
}

TEST_F(Signature, OutranksTheName) {
  EXPECT_EQ(values_of(save("a.dat", npy("<f8", "1, 1", bytes_of(Values{7})))), Values{7});
  auto const atoms = open_reader(save("a.txt", "1\nLattice=\"2 0 0 0 2 0 0 0 2\"\nC 1 2 3\n"));
  EXPECT_EQ(atoms->sources().front().box.sides, (Values{2, 2, 2}));
}

TEST_F(Signature, AColonNamesColumnsUnlessItIsPartOfTheFilesName) {
  std::string const file = save("a.csv", "x,y\n1,2\n");
  EXPECT_EQ(values_of(file + ":y"), Values{2});
  EXPECT_EQ(open_labels(file + ":x", 1)->labels(0, 1), Texts{"1"});
  EXPECT_TRUE(refused(file + ":y", {"--columns"}, {"x"}));
  EXPECT_EQ(values_of(save("a.csv:y", "5\n")), Values{5});
}

} // namespace
} // namespace kith::io::test
