#include "program.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace kith::test {
namespace {

struct Analysis : Program {
  Analysis() { write("r.csv", "id,x\na,9\nb,0\nc,1\nd,2\ne,5\nf,9.5\n"); }
};

TEST_F(Analysis, ClusterLabelsAndReports) {
  EXPECT_EQ(succeed("cluster --ref r.csv -r 1"),
            "query,label,query_name\n0,0,a\n1,1,b\n2,1,c\n3,1,d\n4,2,e\n5,0,f\n");
  Outcome const outcome = run("cluster --ref r.csv -r 1 --min-samples 3 --report r.json");
  EXPECT_EQ(outcome.out, "query,label,query_name\n0,-1,a\n1,0,b\n2,0,c\n3,0,d\n4,-1,e\n5,-1,f\n");
  EXPECT_TRUE(holds(outcome.err, "1 clusters among 6 points (largest 3, noise 3)"));
  auto const report = read_json("r.json");
  EXPECT_EQ(report["clusters"], 1);
  EXPECT_EQ(report["largest"], 3);
  EXPECT_EQ(report["noise"], 3);
  EXPECT_EQ(report["plan"]["algorithm"], "tree");
#ifdef KITH_HAS_HDF5
  succeed("cluster --ref r.csv -r 1 --box 10 --out l.h5", 3);
  write("origin.csv", "0\n");
  EXPECT_EQ(succeed("search --ref l.h5:sizes --query origin.csv -k 2"),
            "query,rank,index,distance\n0,0,1,1\n0,1,0,5\n");
#endif
}

TEST_F(Analysis, PairsAndMaximumDistance) {
  EXPECT_EQ(succeed("pairs --ref r.csv --bins 0,0.5,1,3"),
            "low,high,count\n0,0.5,2\n0.5,1,4\n1,3,4\n");
  EXPECT_EQ(succeed("pairs --ref r.csv --query r.csv --bins=-1,0,inf", 2),
            "low,high,count\n-1,0,6\n0,inf,30\n");
  write("p.csv", "0\n1\n5\n");
  EXPECT_EQ(succeed("search --ref p.csv -k 1 --max-distance 1"),
            "query,rank,index,distance\n0,0,1,1\n1,0,0,1\n2,0,-1,inf\n");
}

TEST_F(Analysis, RanksGiveTheBytesOfOne) {
  write_npy("r.npy", grid(ElementType::float32, 3000, 3, 1, 22));
  for (auto const& [command, out] : {std::pair{"cluster -r 1 --min-samples 3 --box 22", "l.npy"},
                                     std::pair{"pairs --bins 0,1,2,5", "p.tsv"}}) {
    std::string const line = std::string(command) + " --ref r.npy --out " + out;
    succeed(line);
    std::string const expected = read(out);
    for (char const* const way : {"", " --regions off --batch 700"}) {
      succeed(line + way, 3);
      EXPECT_TRUE(read(out) == expected) << line << way;
    }
  }
}

TEST_F(Analysis, MistakesLeaveNoFile) {
  EXPECT_TRUE(failed(run("cluster --ref r.csv"), 2, "-r X"));
  EXPECT_TRUE(failed(run("cluster --ref r.csv -r 1 --query r.csv"), 2, "--query"));
  EXPECT_TRUE(failed(run("pairs --ref r.csv --bins 1"), 2, "two edges"));
  EXPECT_TRUE(failed(run("pairs --ref r.csv --bins 2,1 --out p.csv"), 1, "rising"));
  EXPECT_TRUE(failed(run("pairs --ref r.csv --bins 1,2 --out p.npy"), 1, ".csv"));
  write_npy("nan.npy", PointSet(ElementType::float32, {{0}, {NAN}}));
  EXPECT_TRUE(failed(run("cluster --ref nan.npy -r 1 --out l.npy"), 1, "nan.npy"));
  for (std::string const& name : files()) {
    EXPECT_TRUE(name.rfind("p.", 0) != 0 && name.rfind("l.", 0) != 0) << name;
  }
}

} // namespace
} // namespace kith::test
