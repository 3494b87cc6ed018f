#include "program.hpp"

#include "io/reader.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cstdlib>

namespace kith::test {
namespace {

using Learning = Program;

TEST_F(Learning, ReproducesThePublishedOptdigitsAccuracies) {
  char const* const data = std::getenv("KITH_TEST_DATA");
  if (data == nullptr) {
    GTEST_SKIP() << "set KITH_TEST_DATA to a folder with optdigits.tra and optdigits.tes";
  }
  std::string published;
  int k = 0;
  for (char const* const percent : {"98.00", "97.38", "97.83", "97.61", "97.89", "97.77", "97.66",
                                    "97.66", "97.72", "97.55", "97.89"}) {
    published += fmt::format("k={} accuracy={}%\n", ++k, percent);
  }
  std::string const classify =
      fmt::format("classify --ref '{0}/optdigits.tra' --query '{0}/optdigits.tes' --label-column "
                  "last -k 1,2,3,4,5,6,7,8,9,10,11",
                  std::filesystem::absolute(data).string());
  EXPECT_EQ(succeed(classify), published);
  EXPECT_EQ(succeed(classify + " --memory 2MB --threads 1", 2), published);
}

TEST_F(Learning, TiesGoToTheSmallestLabelAndLabelsStayText) {
  write("q.csv", "x\n1\n");
  auto const winner = [&](std::string const& rows, std::string const& more) {
    write("r.csv", "x,y\n" + rows);
    return succeed("classify --ref r.csv --query q.csv --label-column y " + more);
  };
  EXPECT_EQ(winner("0,10\n2,9\n", "-k 2"), "query,label\n0,9\n");
  EXPECT_EQ(winner("0,10\n2,9\n9,a\n", "-k 2"), "query,label\n0,10\n");
  EXPECT_EQ(winner("0,2.0\n2,2\n1,1\n", "-k 3"), "query,label\n0,2\n");
  EXPECT_EQ(winner("1,=b\n1.1,c\n1.1,c\n", "-k 3 --weights distance"), "query,label\n0,\"'=b\"\n");
  EXPECT_EQ(winner("0,b\n4,a\n", "-k 2 --weights distance --probabilities -"),
            "query,a,b\n0,0.25,0.75\n");
  winner("0,-7\n4,5\n", "-k 1 --out p.npy");
  EXPECT_EQ(io::open_labels((folder / "p.npy").string(), 1)->labels(0, 1).front(), "-7");
}

TEST_F(Learning, ReadsLabelsAsPeopleSaveThem) {
  write("r.csv", "x;y\n0;10,5\n2;2,25\n");
  write("q.csv", "x\n1\n");
  std::string const classify = "classify --ref r.csv --query q.csv --label-column y -k 2";
  EXPECT_EQ(succeed(classify), "query,label\n0,2.25\n");
  write("r.csv", "x,y\n0,Cat\n2,cat\n");
  EXPECT_TRUE(failed(run(classify), 1, "\"Cat\" and \"cat\" may be one class or two"));
}

TEST_F(Learning, LeavesOneOutAndShowsTheConfusion) {
  write("r.csv", "0,cat\n1,cat\n3,dog\n10,dog\n");
  EXPECT_EQ(succeed("classify --ref r.csv --label-column 1 -k 1 --confusion --report r.json"),
            "k=1 accuracy=75.00%\ntrue\\predicted,cat,dog\ncat,2,0\ndog,1,1\n");
  EXPECT_EQ(read_json("r.json")["scores"][0]["right"], 3);
}

TEST_F(Learning, RegressesSeveralTargets) {
  write("r.csv", "x,u,v\n0,0,5\n1,2,5\n3,4,5\n");
  EXPECT_EQ(succeed("regress --ref r.csv --label-column u,v -k 2 --out p.csv"),
            "k=2 rmse=2.44949,0 r2=-1.25,1\n");
  EXPECT_EQ(read("p.csv"), "query,u,v\n0,3,5\n1,2,5\n2,1,5\n");
}

TEST_F(Learning, ScalesByTheReferencesAlone) {
  write("r.csv", "0,0,7\n2,800,7\n");
  write("q.csv", "8,400,7\n");
  std::string const search = "search --ref r.csv --query q.csv -k 1 --metric manhattan --scale ";
  EXPECT_TRUE(holds(succeed(search + "minmax"), "0,0,1,3.5\n"));
  EXPECT_TRUE(holds(succeed(search + "standard"), "0,0,1,7\n"));
}

TEST_F(Learning, GivesTheSameBytesOnAnyRanksAndBudget) {
  Random random(1);
  std::string table = "a,b,c,y,fold\n";
  for (int row = 0; row < 6000; ++row) {
    table += fmt::format("{},{},{},{},f{}\n", random.gaussian(), 1e6 * random.uniform(),
                         random.between(0, 3), random.gaussian() * 1e3, row / 2000);
  }
  write("r.csv", table);
  std::string const regress =
      "regress --ref r.csv --label-column y --group-column fold --see others "
      "--scale standard --weights distance -k 5 --report r.json --out p.npy";
  succeed(regress);
  std::string const predictions = read("p.npy");
  auto const scores = read_json("r.json")["scores"];
  for (bool const streamed : {false, true}) {
    // On a GPU, sorting for a tree would take nearly all of so small a budget.
    succeed(regress + " --threads 1" + (streamed ? " --memory 240KB --algorithm scan" : ""), 3);
    EXPECT_EQ(read_json("r.json")["plan"]["streamed"], streamed);
    EXPECT_TRUE(read("p.npy") == predictions);
    EXPECT_EQ(read_json("r.json")["scores"], scores);
  }
}

TEST_F(Learning, MistakesAreNamed) {
  write("r.csv", "x,y\n0,a\n1,b\n");
  write("q.csv", "x\n0\n");
  write("l.txt", "1\n2\n3\n");
  std::string const classify = "classify --ref r.csv --label-column y ";
  EXPECT_TRUE(failed(run("classify --ref r.csv -k 1"), 2, "--label-column"));
  EXPECT_TRUE(failed(run(classify + "-k 1,2 --out p.csv"), 2, "one k"));
  EXPECT_TRUE(failed(run(classify + "-k 1,2 --query q.csv"), 1, "--query-labels"));
  EXPECT_TRUE(failed(run(classify + "-k 1 --out p.npy"), 1, "whole numbers"));
  EXPECT_TRUE(
      failed(run(classify + "-k 1 --query q.csv --query-labels l.txt"), 1, "3 labels for 1"));
  EXPECT_TRUE(failed(run("regress --ref r.csv --label-column y -k 1"), 1, "line 2"));
  EXPECT_TRUE(failed(run(classify + "-k 1 --metric hellinger --scale standard"), 2, "--scale"));
  write("r.csv", "x,y\n0,1.5e-200\n1,1.6e-200\n2,1.7e-200\n");
  EXPECT_TRUE(failed(run("regress --ref r.csv --label-column y -k 2"), 1, "Rescale"));
  EXPECT_EQ(files(), (std::set<std::string>{"l.txt", "q.csv", "r.csv"}));
}

} // namespace
} // namespace kith::test
