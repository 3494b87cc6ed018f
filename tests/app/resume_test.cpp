#include "program.hpp"

#include "io/digest.hpp"

#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <fstream>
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

  /// Changes some bytes, and as `cp -p` may, neither the size nor the time.
  void overwrite(std::string const& name, std::size_t offset, std::string const& bytes) const {
    auto const time = fs::last_write_time(folder / name);
    std::fstream(folder / name, std::ios::in | std::ios::out | std::ios::binary)
            .seekp(static_cast<std::streamoff>(offset))
        << bytes;
    fs::last_write_time(folder / name, time);
  }

  /// The bytes of all that an unfinished search keeps.
  std::string progress() const {
    return read("o.csv.checkpoint") + read("o.csv.partial") + read("d.npy.checkpoint") +
           read("d.npy.partial");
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
  write("d.npy.checkpoint", R"({"format": 3})");
  EXPECT_TRUE(failed(run(resume), 1, "version 3"));
  write("d.npy.checkpoint", saved.substr(0, 40));
  EXPECT_TRUE(failed(run(resume), 1, "damaged"));
  write("d.npy.checkpoint", saved);

  std::string const queries = read("q.npy");
  overwrite("q.npy", queries.size() - 4, "edit");
  EXPECT_TRUE(failed(run(resume, 2), 1, "the contents of --query q.npy have changed"));
  write("q.npy", queries);
  expect_resumed_alike(0); // No refusal has cost any work.
}

TEST_F(Resume, KnowsACopiedOrTouchedInputByItsContents) {
  write_npy("r.npy", gaussian(ElementType::float32, 300'000, 8, 1)); // Several blocks of the hash.
  write_npy("q.npy", gaussian(ElementType::float32, 1200, 8, 2));
  stop(start_slowly("--algorithm scan", 2), SIGUSR1);
  std::string const references = read("r.npy");
  overwrite("r.npy", 9'000'000, "edit");
  EXPECT_TRUE(failed(run(search + " --resume"), 1, "--ref r.npy have changed"));

  fs::remove(folder / "r.npy");
  write("r.npy", references);
  fs::rename(folder / "q.npy", folder / "copy.npy");
  std::int64_t const before = kept();
  succeed("search --ref r.npy --query copy.npy -k 5 --out o.csv --distances d.npy --resume "
          "--report r.json",
          3);
  EXPECT_EQ(read_json("r.json")["queries"]["resumed"], before);
  EXPECT_TRUE(read("o.csv") == succeed("search --ref r.npy --query copy.npy -k 5"));
}

TEST_F(Resume, KeepsNoRowOfAnInputThatChangedDuringTheRun) {
  for (auto const& [name, options, ranks] :
       {std::tuple{"q.npy", "", 2}, {"r.npy", "--memory 150kB --algorithm scan", 0}}) {
    std::string const original = read(name);
    int const process = start_slowly(std::string("--resume ") + options, ranks);
    // Tiny values, whose distances are long in CSV.
    overwrite(name, 128, std::string(original.size() - 128, '\x30'));
    Outcome const outcome = wait(process);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(holds(outcome.err, std::string(name) + ": the file changed during the search"));
    EXPECT_EQ(read("o.csv"), "an earlier result");
    write(name, original);
  }
  std::ofstream(folder / "o.csv.partial", std::ios::app) << std::string(1'000'000, 'x');
  expect_resumed_alike(0);
}

TEST_F(Resume, FailsIfASideFileChangesDuringTheRun) {
  write("../allow.txt", "1\n2\n3\n4\n5\n6\n");
  int const process = start_slowly("--allow ../allow.txt");
  overwrite("../allow.txt", 0, "7");
  EXPECT_TRUE(failed(wait(process), 1, "allow.txt: the file changed"));
  EXPECT_FALSE(fs::exists(folder / "d.npy"));
  EXPECT_TRUE(failed(run(search + " --allow ../allow.txt --resume"), 1, "have changed"));
}

TEST_F(Resume, ChecksWhatWasKept) {
  stop(start_slowly(), SIGTERM);
  for (std::string const name : {"o.csv.partial", "d.npy.partial"}) {
    std::string const intact = read(name);
    write(name, intact.substr(0, 140));
    EXPECT_TRUE(failed(run(search + " --resume"), 1, name + " is damaged"));
    write(name, intact);
    overwrite(name, 130, std::string(16, '\0'));
    EXPECT_TRUE(failed(run(search + " --resume", 2), 1, name + " is damaged"));
    write(name, intact);
  }
  std::string const intact = read("d.npy.checkpoint");
  auto wrong = nlohmann::ordered_json::parse(intact);
  wrong["queries"] = kept() + 4;
  write("d.npy.checkpoint", wrong.dump(2));
  EXPECT_TRUE(failed(run(search + " --resume"), 1, "d.npy.checkpoint: it is damaged"));
  write("d.npy.checkpoint", intact);
  expect_resumed_alike(0);
}

TEST_F(Resume, ARefusedRunTouchesNothing) {
  int const process = start_slowly();
  kill(process, SIGSTOP);
  waitpid(process, nullptr, WUNTRACED);
  std::string before = progress();
  for (std::string const options : {"", " --resume"}) {
    EXPECT_EQ(shell("exec 2>../second; " + command(search + options)).status, 1);
    EXPECT_TRUE(holds(read("../second"), "another run is writing"));
  }
  EXPECT_TRUE(progress() == before);
  kill(process, SIGCONT);
  stop(process, SIGTERM);

  before = progress();
  PointSet bad = gaussian(ElementType::float32, 4000, 8, 1);
  bad.set(3999, 0, NAN);
  write_npy("../nan.npy", bad);
  for (std::string const inputs :
       {"--ref ../nan.npy --query q.npy", "--ref r.npy --query ../nan.npy --batch 100",
        "--ref ../nan.npy --memory 150kB --algorithm scan"}) {
    EXPECT_TRUE(failed(run("search -k 5 --out o.csv --distances d.npy " + inputs), 1, "row 3999"));
  }
  EXPECT_TRUE(progress() == before);
  expect_resumed_alike(0);
}

TEST_F(Resume, IsNamedBeforeLongWorkIsDropped) {
  stop(start_slowly(), SIGTERM);
  std::string const brief = read("d.npy.checkpoint");
  auto hours = nlohmann::ordered_json::parse(brief);
  hours["seconds"] = 7200;
  hours.erase("checksum");
  std::uint32_t const checksum = io::checksum_of(0, hours.dump(2));
  hours["checksum"] = checksum;
  write("d.npy.checkpoint", hours.dump(2));
  std::string const before = progress();
  EXPECT_TRUE(failed(run(search, 2), 1, "run its command with --resume"));
  EXPECT_TRUE(failed(run(points + " -k 5 --out p.csv --distances d.npy --resume"), 1, "--resume"));
  EXPECT_TRUE(progress() == before);
  stop(start_slowly("--resume"), SIGTERM);
  EXPECT_GE(read_json("d.npy.checkpoint")["seconds"], 7200);

  write("d.npy.checkpoint", brief);
  write("o.csv.checkpoint", brief);
  Outcome const again = run(search, 2);
  EXPECT_TRUE(holds(again.err, "--resume is not given"));
  EXPECT_TRUE(read("o.csv") == succeed(points + " -k 5"));
}

#ifdef KITH_HAS_HDF5
TEST_F(Resume, ChecksAndFinishesHdf5) {
  for (std::string const search : {"search -k 5 --ann-benchmarks", "radius -r 1.5"}) {
    std::string const start_of = search + " --ref r.npy --query q.npy --out ";
    int const process = start("exec " + command(start_of + "o.h5 --batch 4 --checkpoint-every 0"));
    for (int waited = 0; waited < 60'000 && !fs::exists(folder / "o.h5.checkpoint"); ++waited) {
      std::this_thread::sleep_for(1ms);
    }
    kill(process, SIGUSR1);
    wait(process);
    std::string const intact = read("o.h5.partial");
    overwrite("o.h5.partial", intact.find("euclidean"), "manhattan");
    EXPECT_TRUE(failed(run(start_of + "o.h5 --resume"), 1, "o.h5.partial is damaged"));
    write("o.h5.partial", intact);
    EXPECT_TRUE(holds(run(start_of + "o.h5 --resume", 2).err, "resuming with"));
    succeed(start_of + "whole.h5");
    EXPECT_TRUE(read("o.h5") == read("whole.h5"));
  }
}
#endif

TEST_F(Resume, StartsAgainIfAnotherSearchTookOneOutput) {
  stop(start_slowly(), SIGTERM);
  succeed(points + " -k 5 --metric cosine --distances d.npy");
  succeed(search + " --resume --report r.json");
  EXPECT_EQ(read_json("r.json")["queries"]["resumed"], 0);
}

} // namespace
} // namespace kith::test
