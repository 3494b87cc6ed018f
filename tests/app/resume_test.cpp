#include "program.hpp"

#include <nlohmann/json.hpp>

#include <chrono>
#include <csignal>
#include <thread>

namespace kith::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A search of a thousand batches, so that there is time to stop it after its first checkpoint.
class Resume : public Program {
protected:
  Resume() {
    write_npy("r.npy", gaussian(ElementType::float32, 4000, 8, 1));
    write_npy("q.npy", gaussian(ElementType::float32, 4000, 8, 2));
    write("o.csv", "an earlier result");
  }

  std::int64_t kept() const {
    auto const saved = nlohmann::json::parse(read("d.npy.checkpoint"), nullptr, false);
    return saved.is_object() ? saved.value("queries", std::int64_t{0}) : 0;
  }

  /// Starts the slow search, and returns once it has kept more than there was.
  int start_slowly(std::string const& options = "", int ranks = 0) const {
    std::int64_t const before = kept();
    // Each rank leaves its number, so that one can be signalled without the launcher's help.
    int const process =
        start("exec " + (ranks > 0 ? launcher() + " -n " + std::to_string(ranks) : "") +
              " sh -c \"echo \\$\\$ >../rank.\\$\\$; mv ../rank.\\$\\$ ../rank; exec " +
              command(search + " --batch 4 --checkpoint-every 0 " + options) + "\"");
    for (int waited = 0; waited < 60'000 && kept() <= before; ++waited) {
      std::this_thread::sleep_for(1ms);
    }
    return process;
  }

  /// Signals one rank, and waits for the end of the run.
  Outcome stop(int process, int signal) const {
    kill(std::stoi(read("../rank")), signal);
    Outcome outcome = wait(process);
    EXPECT_EQ(read("o.csv"), "an earlier result");
    EXPECT_FALSE(fs::exists(folder / "d.npy"));
    return outcome;
  }

  void expect_resumed_alike(int ranks) const {
    std::int64_t const before = kept();
    EXPECT_GT(before, 0);
    succeed(search + " --resume --report ../r.json", ranks);
    EXPECT_EQ(read_json("../r.json")["queries"]["resumed"], before);
    EXPECT_EQ(files(), (std::set<std::string>{"d.npy", "o.csv", "q.npy", "r.npy"}));
    succeed(points + " -k 5 --out whole.csv --distances whole.npy");
    EXPECT_TRUE(read("o.csv") == read("whole.csv"));
    EXPECT_TRUE(read("d.npy") == read("whole.npy"));
  }

  std::string const points = "search --ref r.npy --query q.npy";
  std::string const search = points + " -k 5 --out o.csv --distances d.npy";
};

TEST_F(Resume, AfterKillsAtAnyMoment) {
  for (int round = 0; round < 6; ++round) {
    int const process = start_slowly("--resume");
    std::this_thread::sleep_for(round * 700us);
    EXPECT_EQ(stop(process, SIGKILL).status, 128 + SIGKILL);
  }
  expect_resumed_alike(3);
}

TEST_F(Resume, AfterOneRankIsKilled) {
  EXPECT_NE(stop(start_slowly("", 2), SIGKILL).status, 0);
  expect_resumed_alike(0);
}

TEST_F(Resume, AfterSignalsOnOtherRankCounts) {
  EXPECT_TRUE(failed(stop(start_slowly("", 3), SIGUSR1), 1, "stopped by SIGUSR1"));
  Outcome const streamed = stop(start_slowly("--resume --memory 150kB --algorithm scan"), SIGTERM);
  EXPECT_TRUE(holds(streamed.err, "SIGTERM with " + std::to_string(kept()) + " of 4000"));
  expect_resumed_alike(2);
}

TEST_F(Resume, IntoAndOutOfRegions) {
  stop(start_slowly("--regions off", 2), SIGUSR1);
  EXPECT_TRUE(holds(stop(start_slowly("--resume --regions on", 3), SIGUSR1).err, "by SIGUSR1"));
  expect_resumed_alike(0);
}

TEST_F(Resume, IsRefusedIfAnythingChanged) {
  stop(start_slowly(), SIGTERM);
  std::string const resume = search + " --resume";
  EXPECT_TRUE(failed(run(resume + " --metric cosine"), 1, "--metric was \"euclidean\""));

  std::string const saved = read("d.npy.checkpoint");
  write("d.npy.checkpoint", R"({"format": 2})");
  EXPECT_TRUE(failed(run(resume), 1, "version 2"));
  write("d.npy.checkpoint", saved.substr(0, 40));
  EXPECT_TRUE(failed(run(resume), 1, "damaged"));
  write("d.npy.checkpoint", saved);

  auto const time = fs::last_write_time(folder / "q.npy");
  fs::last_write_time(folder / "q.npy", time + 1s);
  EXPECT_TRUE(failed(run(resume), 1, "--query was"));
  fs::last_write_time(folder / "q.npy", time);
  expect_resumed_alike(0); // No refusal has cost any work.
}

TEST_F(Resume, StartsAgainIfAnotherSearchTookOneOutput) {
  stop(start_slowly(), SIGTERM);
  succeed(points + " -k 5 --metric cosine --distances d.npy");
  succeed(search + " --resume --report r.json");
  EXPECT_EQ(read_json("r.json")["queries"]["resumed"], 0);
}

} // namespace
} // namespace kith::test
