// checkpoints_v1/ holds two searches that a Kith with format version 1 stopped after 12 queries.

#include "program.hpp"

#include "io/reader.hpp"

#include <nlohmann/json.hpp>

namespace kith::test {
namespace {

class ResumeVersion1 : public Program {
protected:
  ResumeVersion1() {
    std::filesystem::copy(KITH_CHECKPOINTS_V1, folder);
    shell("touch -d @1700000000 r.csv q.csv radii.csv"); // That version knows inputs by the time.
  }

  std::string const nearest = "search --ref r.csv --query q.csv -k 3 --metric manhattan ";
  std::string const search = nearest + "--out o.csv --distances d.npy";
};

TEST_F(ResumeVersion1, GoesOn) {
  succeed(search + " --resume --report r.json", 2);
  EXPECT_EQ(read_json("r.json")["queries"]["resumed"], 12);
  succeed(nearest + "--out whole.csv --distances whole.npy");
  EXPECT_EQ(read("o.csv"), read("whole.csv"));
  EXPECT_EQ(read("d.npy"), read("whole.npy"));
}

TEST_F(ResumeVersion1, TakesAnOptionThatItLacksAsNotGiven) {
  for (std::string const name : {"o.csv.checkpoint", "d.npy.checkpoint"}) {
    auto saved = read_json(name);
    saved["search"].erase("--scale");
    write(name, saved.dump());
  }
  EXPECT_TRUE(failed(run(search + " --resume --scale minmax"), 1, "--scale was \"\""));
  EXPECT_TRUE(holds(run(search + " --resume").err, "resuming with 12 of 20"));
}

TEST_F(ResumeVersion1, RefusesOnlyInputsThatAreNowReadOtherwise) {
  struct Case {
    std::string references, queries, metric;
    bool grouped, differs;
  };
  std::string const rows = "0.5,0.25\n0.75,1.5\n0.25,0.5\n";
  std::string const named = "7,0.5\n3,0.25\n9,1.5\n";
  std::string const original = read("o.csv.checkpoint");
  std::string const kept = read("o.csv.partial");
  for (auto const& [references, queries, metric, grouped, differs] : std::vector<Case>{
           {"a,b\n" + rows, "0.5,0.5", "manhattan", false, false},
           {"id,b\n" + named, "0.5,0.5", "manhattan", false, true},
           {"lat,lon\n" + rows, "0.5,0.5", "haversine", false, false},
           {"# lon,lat\n" + rows, "lon,lat\n0.5,0.5", "haversine", false, true},
           {"lon,lat\n" + rows, "lon,lat\n0.5,0.5", "haversine", false, true},
           {"side,l,r\nnode,1,2\n,,\n0,0.5,0.5\n1,1.5,2.5\n2,3.5,1.5\n", "0.5,0.5", "manhattan",
            false, true},
           {"a,g\n0,1.1\n5,1.2\n3,1.1\n", "0.5,1.1", "manhattan", true, false},
           {"a,g\n0,1.1\n5,1.10\n3,1.1\n", "0.5,1.1", "manhattan", true, true},
           {"a,g\n0,\u00e9\n5,e\u0301\n3,b\n", "a,g\n0.5,b", "manhattan", true, true}}) {
    std::string table = queries + "\n";
    for (int row = 1; row < 20; ++row) {
      table += queries.substr(queries.find('\n') + 1) + "\n";
    }
    write("r.csv", references);
    write("q.csv", table);
    shell("touch -d @1700000000 r.csv q.csv");
    auto saved = nlohmann::json::parse(original);
    auto const known_as = [](std::string const& name, std::string const& text) {
      return name + ", " + std::to_string(text.size()) + " bytes, changed at 1700000000.000000000";
    };
    saved["bytes"].erase(1);
    saved["search"].update({{"--ref", known_as("r.csv", references)},
                            {"--query", known_as("q.csv", table)},
                            {"--metric", metric},
                            {"--distances", ""},
                            {"--box", "0"},
                            {"--group-column", grouped ? "g" : ""},
                            {"--see", grouped ? "own" : ""}});
    write("o.csv.checkpoint", saved.dump());
    write("o.csv.partial", kept);
    Outcome const outcome =
        run("search --ref r.csv --query q.csv -k 3 --out o.csv --resume --metric " + metric +
            (grouped ? " --group-column g --see own" : ""));
    EXPECT_TRUE(differs ? failed(outcome, 1, "the rules have changed")
                        : holds(outcome.err, "resuming with 12 of 20"))
        << references;
  }
}

TEST_F(ResumeVersion1, RefusesWhatItCanTellIsWrong) {
  EXPECT_TRUE(failed(run(search), 1, "run its command with --resume"));
  std::string rows = read("o.csv.partial");
  write("o.csv.partial", rows.substr(0, 400));
  EXPECT_TRUE(failed(run(search + " --resume"), 1, "o.csv.partial is damaged"));
  write("o.csv.partial", rows.replace(200, 128, 128, '\0'));
  EXPECT_TRUE(failed(run(search + " --resume"), 1, "o.csv.partial is damaged"));
  shell("touch q.csv");
  EXPECT_TRUE(failed(run(search + " --resume"), 1, "--query was"));
}

#ifdef KITH_HAS_HDF5
TEST_F(ResumeVersion1, GoesOnWithCompressedRows) {
  std::string const radius = "radius --ref r.csv --query q.csv --radii radii.csv --out ";
  EXPECT_TRUE(holds(run(radius + "o.h5 --resume").err, "resuming with 12 of 20"));
  succeed(radius + "whole.h5");
  for (std::string const dataset : {"neighbors", "distances", "offsets"}) {
    auto const values = [&](std::string const& file) {
      auto const reader = io::open_labels((folder / file).string() + ":/" + dataset, io::any_rows);
      return reader->targets(0, reader->rows());
    };
    EXPECT_EQ(values("o.h5"), values("whole.h5")) << dataset;
  }
}
#endif

} // namespace
} // namespace kith::test
