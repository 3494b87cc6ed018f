// What files say of boxes, frames, groups and masks, through the program.

#include "program.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace kith::test {
namespace {

class Reading : public Program {
protected:
  void write_atoms(std::string const& name, std::string const& comment) const {
    write(name, "2\n" + comment + "\nAr 0.5 0 0\nAr 9.5 0 0\n");
  }

  std::string const cube = "Lattice=\"10 0 0 0 10 0 0 0 10\"";
  std::string const header = "query,rank,index,distance\n";
  std::string const wrapped = header + "0,0,1,1\n1,0,0,1\n";
  std::string const in_cell = "query,rank,index,distance,shift_a,shift_b,shift_c\n"
                              "0,0,1,1,-1,0,0\n1,0,0,1,1,0,0\n";
  std::string const open = header + "0,0,1,9\n1,0,0,9\n";
};

TEST_F(Reading, SearchesAFileAsPeriodicAsItSays) {
  std::string const search = "search --ref a.xyz -k 1";
  write_atoms("a.xyz", cube + " pbc=\"T T T\"");
  EXPECT_EQ(succeed(search + " --report r.json", 2), in_cell);
  EXPECT_EQ(read_json("r.json")["options"]["cell"], "10,0,0,0,10,0,0,0,10");
  EXPECT_EQ(succeed(search + " --metric manhattan"), wrapped);
  EXPECT_EQ(succeed(search + " --columns z,x"), wrapped);
  EXPECT_EQ(succeed(search + " --box 0"), open);
  EXPECT_TRUE(holds(succeed(search + " --box 12"), "0,0,1,3\n"));
  EXPECT_TRUE(failed(run(search + " --metric cosine"), 1, "--box 0"));
  EXPECT_TRUE(failed(run(search + " --scale minmax"), 1, "--box 0"));
  EXPECT_TRUE(holds(succeed(search + " --metric cosine --box 0"), "0,0,1,0\n"));

  write_atoms("a.xyz", cube + " pbc=\"F T T\"");
  EXPECT_TRUE(holds(succeed(search), "0,0,1,9,0,0,0\n"));
  write_atoms("a.xyz", cube);
  EXPECT_TRUE(failed(run(search, 2), 1, "--box file if it is, or --box 0"));
  EXPECT_EQ(succeed(search + " --box file"), in_cell);
  write_atoms("a.xyz", "no box");
  EXPECT_TRUE(failed(run(search + " --box file"), 1, "no file gives"));

  write_atoms("a.xyz", "Lattice=\"10 0 0 5 10 0 0 0 10\" pbc=\"T T T\"");
  EXPECT_EQ(succeed(search), in_cell);
  EXPECT_TRUE(failed(run(search + " --metric manhattan"), 1, "triclinic"));
  EXPECT_TRUE(failed(run(search + " --columns x,y"), 1, "not rectangular"));
  EXPECT_EQ(succeed(search + " --box 10"), wrapped);
  EXPECT_EQ(succeed(search + " --box 0"), open);
}

TEST_F(Reading, FilesMustAgreeOnTheBox) {
  write_atoms("a.xyz", cube + " pbc=\"T T T\"");
  write_atoms("b.xyz", "Lattice=\"11 0 0 0 11 0 0 0 11\" pbc=\"T T T\"");
  write_atoms("c.xyz", "pbc=\"F F F\"");
  write("q.csv", "20.5,0,0\n");
  EXPECT_TRUE(holds(succeed("search --ref a.xyz --query q.csv -k 1"), "\n0,0,0,0,2,0,0\n"));
  EXPECT_TRUE(failed(run("search --ref a.xyz --query b.xyz -k 1"), 1, "11,0,0,0,11"));
  EXPECT_TRUE(failed(run("search --ref a.xyz c.xyz -k 1"), 1, "not periodic"));
  succeed("search --ref a.xyz --query b.xyz -k 1 --box 10");
}

TEST_F(Reading, ARadiusBeyondHalfTheBoxNeedsImages) {
  write_atoms("a.xyz", cube + " pbc=\"T T T\"");
  std::string const radius = "radius --ref a.xyz -r 9.5 --box 10";
  EXPECT_TRUE(failed(run(radius), 1, "--images nearest"));
  EXPECT_EQ(succeed(radius + " --images nearest"), wrapped);
  EXPECT_TRUE(holds(succeed(radius + " --images all"), "0,0,1,1,-1,0,0\n0,1,1,9,0,0,0\n1,0"));
}

TEST_F(Reading, AFloat32DistanceAsRadiusFindsItsNeighbour) {
  write_npy("r.npy", PointSet(ElementType::float32, {{0, 0}, {1, 1}}));
  succeed("search --ref r.npy -k 1 --distances d.npy");
  EXPECT_EQ(succeed("radius --ref r.npy --radii d.npy --count-only", 2), "query,count\n0,1\n1,1\n");
}

TEST_F(Reading, AFrameNeedsAFileWithFrames) {
  write("a.xyz", "1\n\nC 9 9 9\n1\n\nC 0 3 4\n");
  write("p.csv", "0,0,0\n");
  EXPECT_EQ(succeed("search --ref a.xyz --query p.csv -k 1 --frame 1"), header + "0,0,0,5\n");
  EXPECT_TRUE(failed(run("search --ref p.csv --query p.csv -k 1 --frame 1"), 1, "Leave --frame"));
  EXPECT_TRUE(failed(run("search --ref a.xyz --query p.csv -k 1 --frame 0 --query-frame 1"), 1,
                     "Leave --query-frame"));
  EXPECT_TRUE(failed(run("info p.csv --frame 1"), 1, "Leave --frame"));
}

TEST_F(Reading, TakesAMaskAsAnAllowList) {
  write("r.csv", "0\n1\n2\n3\n");
  write("q.csv", "0\n");
  auto const allowing = [&](std::string const& entries) {
    write("allow.txt", entries);
    return run("search --ref r.csv --query q.csv -k 2 --allow allow.txt");
  };
  EXPECT_EQ(allowing("0\n0\n1\n1\n").out, header + "0,0,2,2\n0,1,3,3\n");
  EXPECT_EQ(allowing("0,0,0,0\n").out, header + "0,0,-1,inf\n0,1,-1,inf\n");
  EXPECT_EQ(allowing("1\n0\n").out, header + "0,0,0,0\n0,1,1,1\n");
  EXPECT_TRUE(failed(allowing("0\n1\n1\n"), 1, "3 entries for 4 references"));
}

TEST_F(Reading, KeepsDistinctGroupsApartAndEqualOnesTogether) {
  std::string const search = "search --ref r.csv --group-column g --see own -k 1";
  for (auto const& [first, second, same] : {std::tuple{"1.1", "1.10", false},
                                            {"7", "007", false},
                                            {"1E2", "100", false},
                                            {"aB", "Ab", false},
                                            {"9007199254740993.0", "9007199254740992", false},
                                            {"1", "1.0", true},
                                            {"5.0e-01", "0.5", true},
                                            {"caf\u00e9", "cafe\u0301", true}}) {
    write("r.csv", fmt::format("x,g\n0,{}\n5,{}\n", first, second));
    EXPECT_TRUE(holds(succeed(search), same ? "0,0,1,5\n" : "0,0,-1,inf\n")) << first;
  }
  write("r.csv", "x,g\n0,0.5\n");
  write("q.csv", "x,g\n5,0.50\n");
  EXPECT_TRUE(failed(run(search + " --query q.csv"), 1, "--lookalikes"));
  EXPECT_EQ(succeed(search + " --query q.csv --lookalikes same"), header + "0,0,0,5\n");
}

TEST_F(Reading, AsksWhetherLookalikeLabelsAreOneClass) {
  std::string const classify = "classify --ref r.csv --query q.csv --label-column y -k 1";
  write("r.csv", "x,y\n0,caf\u00e9\n");
  write("q.csv", "x,y\n0,cafe\u0301\n");
  EXPECT_EQ(succeed(classify), "k=1 accuracy=100.00%\n");
  write("q.csv", "x,y\n0,caf\xe9\n");
  EXPECT_EQ(succeed(classify), "k=1 accuracy=100.00%\n");
  write("q.csv", "x,y\n0,caf\xe8\n");
  EXPECT_EQ(succeed(classify), "k=1 accuracy=0.00%\n");
  write("q.csv", "x,y\n0,CAF\u00c9.\n");
  EXPECT_TRUE(failed(run(classify), 1, "--lookalikes same or --lookalikes different"));
  EXPECT_EQ(succeed(classify + " --lookalikes same"), "k=1 accuracy=100.00%\n");
  EXPECT_EQ(succeed(classify + " --lookalikes different"), "k=1 accuracy=0.00%\n");
}

TEST_F(Reading, FindsLatitudeByItsName) {
  std::string const search = "search --ref r.csv -k 1 --metric haversine";
  for (std::string const names : {"lon,lat", "pickuplon,pickuplat", "RAJ2000,DEJ2000"}) {
    write("r.csv", names + "\n0.1,0.9\n0.5,0.9\n");
    EXPECT_TRUE(holds(succeed(search), "0,0,1,0.2476")) << names;
  }
  write("r.csv", "x,y\n0.1,0.9\n0.5,0.9\n");
  EXPECT_TRUE(failed(run(search), 1, "--columns y,x"));
  EXPECT_TRUE(holds(succeed(search + " --columns y,x"), "0,0,1,0.2476"));
}

TEST_F(Reading, StopsAtARowOfMissingValues) {
  for (std::string const table :
       {"a,b\n1,2\n,\n3,5\n", "a\n1\n\"\"\n3\n", "a\tb\n1\t2\n\t\n3\t5\n"}) {
    write("r.csv", table);
    EXPECT_TRUE(failed(run("search --ref r.csv -k 1"), 1, "line 3: the row has no values"))
        << table;
  }
}

} // namespace
} // namespace kith::test
