#include "program.hpp"

#include <map>
#include <sstream>

namespace kith::test {
namespace {

class Outputs : public Program {
protected:
  Outputs() { write_npy("r.npy", gaussian(ElementType::float32, 6000, 4, 1)); }

  /// The processes that wrote to each 64 KiB of a file, by the log. Its header does not count: that
  /// is on the disk before a second process opens the file.
  std::map<std::int64_t, std::set<int>> writers_of_pages(std::string const& name) const {
    std::map<std::int64_t, std::set<int>> writers;
    std::istringstream log(read("../writes"));
    bool header = name.find(".ivecs") == std::string::npos;
    int process = 0;
    std::string file;
    for (std::int64_t offset = 0, count = 0; log >> process >> file >> offset >> count;) {
      if (file != name + ".partial") {
        continue;
      }
      header = header && count >= 0;
      for (auto at = offset; !header && at < offset + count; at = (at / 65536 + 1) * 65536) {
        writers[at / 65536].insert(process);
      }
    }
    return writers;
  }
};

// An NFS client writes back whole pages, so two writers of one page can undo each other's rows.
TEST_F(Outputs, EachPageHasOneWriterAndAllRanksWrite) {
  std::vector<std::pair<std::string, std::string>> searches{
      {"search -k 40 --batch 1700", "a.npy"},
      {"search -k 40 --batch 300 --regions off", "a.ivecs"},
      {"search -k 20 --batch 1700", "a.csv"}};
#ifdef KITH_HAS_HDF5
  searches.insert(searches.end(), {{"search -k 20 --query r.npy --ann-benchmarks", "a.h5"},
                                   {"radius -r 0.7 --batch 1700", "b.h5"}});
#endif
  for (auto const& [options, name] : searches) {
    std::string const search = options + " --ref r.npy --out ";
    Outcome const outcome = shell(launcher() + " -n 3 env KITH_WRITE_LOG=../writes LD_PRELOAD='" +
                                  KITH_WRITE_LOG_LIBRARY "' " + command(search + name));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    std::string const alone = "alone-" + name;
    succeed(search + alone);
    EXPECT_TRUE(read(name) == read(alone)) << name;

    std::set<int> all;
    for (auto const& [page, writers] : writers_of_pages(name)) {
      EXPECT_EQ(writers.size(), 1U) << name << ", page " << page;
      all.insert(writers.begin(), writers.end());
    }
    EXPECT_EQ(all.size(), 3U) << name;
  }
}

TEST_F(Outputs, APipeGetsNoRowsOnceAnInputHasChanged) {
  // The search waits at the full pipe, long before its end, until the input has been replaced.
  Outcome const outcome =
      shell("{ " + command("search --ref r.npy -k 40 --batch 100") +
            "; echo status $? >&2; } | { head -c 1; cp r.npy copy; cp -p copy r.npy; cat; }");
  EXPECT_TRUE(holds(outcome.err, "r.npy: the file changed during the search"));
  EXPECT_TRUE(holds(outcome.err, "status 1"));
  EXPECT_FALSE(holds(outcome.out, "\n5999,0,"));
}

TEST_F(Outputs, NoneGetsTheNameOfAnotherFormat) {
  write("labels.csv", "0,a\n1,b\n2,a\n");
  auto const before = files();
  for (std::string const options :
       {"search --ref r.npy --out gt.fbin", "search --ref r.npy --out a.npy --distances d.Arrow",
        "search --ref r.npy --report r.json.gz", "search --ref r.npy --report r.csv",
        "search --ref r.npy --out a.xlsx --dry-run",
        "classify --ref labels.csv --label-column last --probabilities p.json"}) {
    Outcome const outcome = run(options + " -k 1");
    EXPECT_TRUE(failed(outcome, 1, "Kith does not write")) << options;
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(files(), before);
}

#ifdef KITH_HAS_HDF5
TEST_F(Outputs, Hdf5IsWrittenWhateverTheEnvironmentSaysOfLocks) {
  succeed("search --ref r.npy -k 1 --out expected.h5");
  for (std::string const value : {"TRUE", "BEST_EFFORT"}) {
    Outcome const outcome = shell("HDF5_USE_FILE_LOCKING=" + value + " " +
                                  command("search --ref r.npy -k 1 --out a.h5", 2));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_TRUE(read("a.h5") == read("expected.h5"));
  }
}
#endif

} // namespace
} // namespace kith::test
