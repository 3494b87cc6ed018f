// Radius search, restrictions and names, through the program.

#include "program.hpp"

#include "io/reader.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace kith::test {
namespace {

std::string const header = "query,rank,index,distance\n";

std::vector<double> values_in(std::filesystem::path const& dataset) {
  auto const reader = io::open_labels(dataset.string(), io::any_rows);
  return reader->targets(0, reader->rows());
}

std::string memory_named_in(Outcome const& refused) {
  std::size_t const at = refused.err.find("at least ") + 9;
  return refused.err.substr(at, refused.err.find(' ', at) - at);
}

TEST_F(Program, RadiusMatchesTheOracleWhenItMustStreamOut) {
  PointSet const points = grid(ElementType::float64, 700, 40, 1, 2);
  write_npy("r.npy", points);
  Answer const ranking = oracle::search(points, 699, Self::exclude);
  std::string rows = header;
  std::string counts = "query,count\n";
  for (std::size_t query = 0; query < 700; ++query) {
    std::size_t at = query * 699;
    for (; ranking.distances[at] <= 3.5; ++at) {
      rows +=
          fmt::format("{},{},{},{}\n", query, at % 699, ranking.indices[at], ranking.distances[at]);
    }
    counts += fmt::format("{},{}\n", query, at % 699);
  }
  std::string const radius = "radius --ref r.npy -r 3.5 --threads 1";
  EXPECT_TRUE(succeed(radius) == rows);
  EXPECT_TRUE(succeed(radius + " --memory 1MB", 3) == rows);
  EXPECT_EQ(succeed(radius + " --count-only", 2), counts);
  std::string const least = memory_named_in(run(radius + " --memory 1kB"));
  EXPECT_TRUE(succeed(radius + " --report r.json --memory " + least) == rows);
  EXPECT_EQ(read_json("r.json")["plan"]["streamed"], true);
}

TEST_F(Program, RadiusRunsWithTheMemoryThatAnErrorNames) {
  write_npy("r.npy", gaussian(ElementType::float32, 3000, 20, 1));
  write_npy("q.npy", gaussian(ElementType::float32, 20, 20, 2));
  std::string const command = "radius --ref r.npy --query q.npy -r 99";
  // The first budget is refused at once, and the second when a list is found not to fit.
  for (auto const& [memory, reason] :
       {std::pair{"1kB", "may have 3000 neighbours"}, {"400kB", "has 3000 neighbours"}}) {
    Outcome const refused = run(fmt::format("{} --out o.csv --memory {}", command, memory));
    ASSERT_TRUE(failed(refused, 1, reason));
    std::string const named = memory_named_in(refused);
    EXPECT_TRUE(succeed(fmt::format("{} --memory {}", command, named)) == succeed(command));
  }
}

TEST_F(Program, WritesCompressedRowsAndAnnBenchmarksAsHdf5) {
  write("r.csv", "0\n1\n5\n");
  write("radii.txt", "1\n4\n0\n");
  std::string const radius = "radius --ref r.csv --radii radii.txt --include-self --out n.h5";
  if (Outcome const first = run(radius); holds(first.err, "has no HDF5")) {
    GTEST_SKIP() << "built without HDF5";
  }
  EXPECT_EQ(values_in(folder / "n.h5:/offsets"), (std::vector<double>{0, 2, 5, 6}));
  EXPECT_EQ(values_in(folder / "n.h5:/neighbors"), (std::vector<double>{0, 1, 1, 0, 2, 2}));
  EXPECT_EQ(values_in(folder / "n.h5:/distances"), (std::vector<double>{0, 1, 0, 1, 4, 0}));
  std::string const alone = read("n.h5");
  succeed(radius + " --batch 2", 3);
  EXPECT_TRUE(read("n.h5") == alone);

  write_npy("q.npy", PointSet(ElementType::float16, {{4}, {-0.5}}));
  succeed("search --ref r.csv --query q.npy -k 1 --ann-benchmarks --out a.h5", 2);
  EXPECT_EQ(values_in(folder / "a.h5:/train"), (std::vector<double>{0, 1, 5}));
  EXPECT_EQ(values_in(folder / "a.h5:/test"), (std::vector<double>{4, -0.5}));
  EXPECT_EQ(values_in(folder / "a.h5:/neighbors"), (std::vector<double>{2, 0}));
}

TEST_F(Program, RestrictionsPadRowsAndNamesReachTheCsv) {
  write("r.csv", "name,x,cloud,y\n@a,0,p,u\nb,1,q,v\nc,3,p,w\n");
  write("q.csv", "cloud,x\nq,3\nr,0\n");
  write("allow.txt", "2\n");
  std::string const grouped = " --ref r.csv --columns x --group-column cloud --see own -k 1";
  EXPECT_EQ(succeed("search --id-column name" + grouped),
            "query,rank,index,distance,query_name,name\n0,0,2,3,\"'@a\",c\n1,0,-1,inf,b,\n2,0,0,3,"
            "c,\"'@a\"\n");
  EXPECT_EQ(succeed("classify --query q.csv --label-column y" + grouped), "query,label\n0,v\n1,\n");
  EXPECT_EQ(succeed("radius --ref r.csv --columns x --allow allow.txt -r 2"), header + "1,0,2,2\n");
  EXPECT_TRUE(failed(run("search --ref r.csv --columns x -k 1 --allow allow.txt --out allow.txt"),
                     1, "--allow"));
  EXPECT_TRUE(failed(run("search --ref r.csv -k 1 --group-column cloud"), 2, "--see"));
  write("allow.txt", "3\n");
  EXPECT_TRUE(failed(run("search --ref r.csv --columns x -k 1 --allow allow.txt"), 1, "0 to 2"));
}

TEST_F(Program, TakesAMetricsParametersFromADeck) {
  write("r.csv", "0,0\n9,3\n");
  write("deck.toml",
        "ref = 'r.csv'\nk = 1\nmetric = 'minkowski'\np = inf\nbox = [10, 4]\nheader = false\n");
  EXPECT_EQ(succeed("search --deck deck.toml --report r.json"), header + "0,0,1,1\n1,0,0,1\n");
  EXPECT_EQ(read_json("r.json")["options"]["box"], "10,4");
  EXPECT_EQ(read_json("r.json")["options"]["header"], "false");
  EXPECT_EQ(succeed("search --deck deck.toml --p 1 --box 10,0"), header + "0,0,1,4\n1,0,0,4\n");
  write_npy("bits.npy", PointSet(ElementType::uint8, {{0}, {3}}));
  EXPECT_TRUE(
      holds(succeed("search --ref bits.npy -k 1 --metric hamming --packed-bits"), "0,0,1,0.25\n"));
}

} // namespace
} // namespace kith::test
