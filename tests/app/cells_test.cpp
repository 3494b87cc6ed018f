// Crystals and trajectories, through the program.

#include "program.hpp"

#include "io/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace kith::test {
namespace {

struct Crystals : Program {
  /// Frames that differ in their atoms, their cells, and whether they have one.
  Crystals() {
    Random random(1);
    std::string text;
    for (int frame = 0; frame < frames; ++frame) {
      text += fmt::format("{}\nProperties=id:S:1:pos:R:3 ", 1 + 2 * frame);
      text += frame == 2 ? "\n"
                         : fmt::format("Lattice=\"2 0 0 {} 2 0 0.3 0.1 3\" pbc=\"T T {}\"\n",
                                       0.2 * frame, frame % 2);
      for (int atom = 0; atom <= 2 * frame; ++atom) {
        text += fmt::format("f{}a{}", frame, atom);
        for (int axis = 0; axis < 3; ++axis) {
          text += fmt::format(" {}", 3 * random.gaussian());
        }
        text += '\n';
      }
    }
    write("t.xyz", text);
  }

  static constexpr int frames = 5;
};

/// The lines after the header, each with something before it.
std::string rows_of(std::string const& csv, std::string const& lead) {
  std::istringstream lines(csv.substr(csv.find('\n') + 1));
  std::string rows;
  for (std::string line; std::getline(lines, line);) {
    rows += lead + line + '\n';
  }
  return rows;
}

TEST_F(Crystals, AllFramesEqualEachByItself) {
  for (std::string const search : {"radius -r 2.5", "search -k 3", "radius -r 3 --count-only"}) {
    std::string const all = succeed(search + " --ref t.xyz --frame all");
    EXPECT_EQ(all.substr(0, 12), "frame,query,");
    EXPECT_EQ(succeed(search + " --ref t.xyz --frame all --batch 4", 3), all);
    for (int const frame : {0, 2, 3}) {
      // A frame with no cell gets shifts only among those that have one.
      char const* const cell = frame == 2 ? "--cell 0,0,0,0,0,0,0,0,0 --periodic F,F,F" : "";
      std::string const one =
          succeed(fmt::format("{} --ref t.xyz --frame {} {}", search, frame, cell));
      EXPECT_TRUE(
          holds(all, rows_of(one, fmt::format("{},", frame)) + fmt::format("{},0,", frame + 1)));
    }
  }
  EXPECT_EQ(succeed("search -k 2 --ref t.xyz --query t.xyz --frame all"),
            succeed("search -k 2 --ref t.xyz --include-self --frame all"));
}

TEST_F(Crystals, MistakesAreNamed) {
  write("p.csv", "0,0,0\n");
  std::string const cell = "radius -r 1 --ref p.csv --cell 1,0,0,0,1,0";
  EXPECT_TRUE(failed(run(cell), 2, "6 numbers"));
  EXPECT_TRUE(failed(run(cell + ",1,1,0", 2), 1, "singular"));
  EXPECT_TRUE(failed(run(cell + ",0,0,1 --box 1"), 2, "both"));
  EXPECT_TRUE(failed(run(cell + ",0,0,1 --periodic T"), 2, "three flags"));
  EXPECT_TRUE(failed(run("radius -r 1 --ref t.xyz --periodic 1,1,0"), 2, "needs --cell"));
  EXPECT_TRUE(
      failed(run("radius -r 1e3 --ref t.xyz --frame all --out o.csv"), 1, "images of cell"));
  EXPECT_TRUE(failed(run("cluster -r 1 --ref t.xyz --frame all"), 2, "search and radius"));
  EXPECT_TRUE(failed(run("search -k 1 --ref t.xyz --query p.csv --frame all"), 1, "no trajectory"));
  EXPECT_TRUE(
      failed(run("search -k 1 --ref t.xyz --query t.xyz t.xyz --frame all"), 1, "10 frame"));
  EXPECT_EQ(files().count("o.csv"), 0U);
}

TEST_F(Crystals, ClustersPairsAndVotesTakeTheCell) {
  write("a.xyz", "2\nLattice=\"4 0 0 0 9 0 0 0 9\" pbc=\"T T T\"\nNa 0.5 0 0\nCl 3.5 0 0\n");
  EXPECT_EQ(succeed("cluster --ref a.xyz -r 1"), "query,label\n0,0\n1,0\n");
  EXPECT_EQ(succeed("pairs --ref a.xyz --bins 0,1"), "low,high,count\n0,1,2\n");
  EXPECT_EQ(succeed("pairs --ref a.xyz --bins 0,1,3,4"), "low,high,count\n0,1,2\n1,3,2\n3,4,4\n");
  EXPECT_TRUE(failed(run("classify --ref a.xyz --label-column species -k 3"), 1, "only 1 others"));
}

TEST_F(Crystals, APatternNamesFilesInTheOrderOfTheirNumbers) {
  write("p.10.csv", "x,y\n7,0\n");
  write("p.2.csv", "x,y\n0,0\n1,5\n");
  EXPECT_EQ(succeed("search -k 1 --ref 'p.*.csv:x'"),
            "query,rank,index,distance\n0,0,1,1\n1,0,0,1\n2,0,1,6\n");
  EXPECT_TRUE(failed(run("search -k 1 --ref 'q.*.csv'"), 1, "q.*.csv"));
}

#ifdef KITH_HAS_HDF5
TEST_F(Crystals, Hdf5HasTheShiftsAndFramesOfTheText) {
  std::string const radius = "radius -r 2.5 --ref t.xyz --frame all";
  succeed(radius + " --out o.csv");
  succeed(radius + " --out o.h5 --batch 4", 2);
  auto const values = [&](std::string const& name) {
    auto const reader = io::open_labels(folder / name, io::any_rows);
    return reader->targets(0, reader->rows());
  };
  EXPECT_EQ(values("o.h5:shifts"), values("o.csv:shift_a,shift_b,shift_c"));
  EXPECT_EQ(values("o.h5:neighbors"), values("o.csv:3"));
  std::vector<double> const of_queries = values("o.h5:frames");
  for (int frame = 0; frame < frames; ++frame) {
    EXPECT_EQ(std::count(of_queries.begin(), of_queries.end(), frame), 1 + 2 * frame);
  }
}
#endif

} // namespace
} // namespace kith::test
