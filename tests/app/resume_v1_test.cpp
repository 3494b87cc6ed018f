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
