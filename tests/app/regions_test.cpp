#include "program.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace kith::test {
namespace {

using Regions = Program;
constexpr auto float32 = ElementType::float32;

TEST_F(Regions, GiveTheBytesOfOneRank) {
  write_npy("r.npy", grid(float32, 3000, 3, 1, 12));
  write_npy("q.npy", gaussian(ElementType::float64, 500, 3, 2, 4, 5));
  std::string groups;
  std::string allowed;
  for (int row = 0; row < 3000; ++row) {
    groups += fmt::format("{}\n", row % 7);
    allowed += row % 3 == 0 ? fmt::format("{}\n", row) : "";
  }
  write("groups.txt", groups);
  write("allowed.txt", allowed);
  for (auto const& [search, options] :
       {std::pair{"search -k 9 --box 12 --include-self", ""},
        std::pair{"search -k 9 --query q.npy --allow allowed.txt", "--gpu-aware-mpi off"},
        std::pair{"classify -k 5 --labels groups.txt --scale standard", "--batch 700"},
        std::pair{"radius -r 4 --groups groups.txt --see own", "--memory 2MB"},
        std::pair{"radius -r 2 --count-only --query q.npy", "--batch 99"}}) {
    SCOPED_TRACE(search);
    std::string const command = fmt::format("{} --ref r.npy --report r.json ", search);
    std::string const scores = succeed(command + "--algorithm scan --out one.csv");
    EXPECT_EQ(succeed(command + options + " --regions on --out many.csv", 3), scores);
    EXPECT_EQ(read_json("r.json")["plan"]["regions"], true);
    EXPECT_TRUE(read("many.csv") == read("one.csv"));
  }
}

TEST_F(Regions, AreTheDefaultIfTheyPayAndFit) {
  write_npy("r.npy", gaussian(float32, 400'000, 3, 1));
  write_npy("q.npy", gaussian(float32, 10, 3, 2));
  auto const plan_of = [&](std::string const& options) {
    succeed("search --ref r.npy -k 8 --dry-run --report r.json " + options, 2);
    return read_json("r.json")["plan"];
  };
  EXPECT_EQ(plan_of("")["regions"], true);
  EXPECT_EQ(plan_of("--query q.npy")["regions"], false);
  auto const tight = plan_of("--memory 2MB");
  EXPECT_TRUE(tight["regions"] == false && tight["streamed"] == true) << tight;
}

TEST_F(Regions, AreChosenAlikeByRanksWithDifferentThreads) {
  write_npy("r.npy", gaussian(float32, 20'000, 8, 1));
  write_npy("q.npy", gaussian(float32, 295, 8, 2));
  std::string const search = "search --ref r.npy --query q.npy -k 8 ";
  succeed(search + "--out one.csv");
  std::string const rank = command(search + "--out two.csv --threads ");
  EXPECT_EQ(shell(fmt::format("timeout 60 {0} -n 1 {1}1 : -n 1 {1}2", launcher(), rank)).status, 0);
  EXPECT_TRUE(read("two.csv") == read("one.csv"));
}

TEST_F(Regions, NameABadValueAndAListThatIsTooLong) {
  PointSet points = gaussian(float32, 6000, 3, 1);
  write_npy("r.npy", points);
  EXPECT_TRUE(failed(run("radius --ref r.npy -r 99 --memory 900kB --regions on --out o.csv", 3), 1,
                     "a query has 5999 neighbours"));
  points.set(5998, 2, NAN);
  write_npy("r.npy", points);
  EXPECT_TRUE(failed(run("search --ref r.npy -k 3 --regions on --out o.csv", 3), 1, "5998"));
  EXPECT_EQ(files(), std::set<std::string>{"r.npy"});
}

} // namespace
} // namespace kith::test
