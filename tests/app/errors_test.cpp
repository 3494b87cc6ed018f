#include "program.hpp"

#include <cmath>

namespace kith::test {
namespace {

class Errors : public Program {
protected:
  Errors() {
    write_npy("r.npy", points);
    write("old.npy", "an earlier result");
  }

  /// Whether a shell command fails with one message, and leaves the folder as it was.
  ::testing::AssertionResult refused(std::string const& line, std::string const& wanted,
                                     int status = 1) const {
    auto const before = files();
    Outcome const outcome = shell(line);
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(files(), before);
    EXPECT_EQ(read("old.npy"), "an earlier result");
    return failed(outcome, status, wanted);
  }

  static std::string search(std::string const& arguments, int ranks = 0) {
    return command("search --out old.npy --distances d.npy --report r.json " + arguments, ranks);
  }

  PointSet points = gaussian(ElementType::float32, 3000, 32, 1);
};

TEST_F(Errors, BadInputs) {
  write("cut.npy", read("r.npy").substr(0, 1000));
  write_npy("narrow.npy", gaussian(ElementType::float32, 5, 3, 1));
  EXPECT_TRUE(refused(search("--ref none.npy -k 1", 2), "none.npy"));
  EXPECT_TRUE(refused(search("--ref r.npy --query cut.npy -k 1"), "cut.npy"));
  EXPECT_TRUE(refused(search("--ref r.npy --query narrow.npy -k 1"), "narrow.npy"));
  EXPECT_TRUE(refused(search("--ref r.npy -k 3000"), "only 2999"));
}

TEST_F(Errors, ANaNIsNamedWhereverItIsFound) {
  points.set(2990, 7, NAN);
  write_npy("nan.npy", points);
  std::string const place = "nan.npy, row 2990, column 7";
  EXPECT_TRUE(refused(search("--ref nan.npy -k 1", 3), place));
  EXPECT_TRUE(refused(search("--ref nan.npy --query r.npy -k 1 --memory 300kB", 2), place));
  EXPECT_TRUE(refused(
      search("--ref r.npy --query nan.npy -k 1 --batch 1100 --checkpoint-every 0", 2), place));
  EXPECT_TRUE(refused(command("search --ref r.npy --query nan.npy -k 1 --batch 7"), place));
  EXPECT_TRUE(refused(command("info nan.npy"), place));
}

TEST_F(Errors, BadOutputs) {
  std::filesystem::create_symlink("r.npy", folder / "link.npy");
  std::string const start = "search --ref r.npy -k 1 ";
  EXPECT_TRUE(
      refused(command(start + "--out ./link.npy"), "--out would overwrite the file of --ref"));
  EXPECT_TRUE(refused(command(start + "--report r.npy"), "--report would overwrite"));
  EXPECT_TRUE(refused(command(start + "--out a.npy --distances ./a.npy"), "file of --out"));
  EXPECT_TRUE(refused(command(start + "--out a.npy --distances no/d.npy"), "no/d.npy"));
  EXPECT_TRUE(refused(command(start + "--out a.npy --report no/r.json"), "no/r.json"));
  EXPECT_TRUE(refused(command(start + "--resume"), "--resume needs"));
}

TEST_F(Errors, AFullDisk) {
  EXPECT_TRUE(refused(command("search --ref r.npy -k 1 --out /dev/full", 2), "No space left"));
  // The limit is on the last rank alone, and above what MPI needs for its own files.
  std::string const large = command("search --ref r.npy -k 500 --out o.csv");
  EXPECT_TRUE(refused(launcher() + " -n 1 " + large + " : -n 1 sh -c \"ulimit -f 40000; exec " +
                          large + "\"",
                      "rank 1: o.csv"));
}

TEST_F(Errors, RanksThatDiffer) {
  EXPECT_TRUE(refused(search("--ref r.npy -k 1", 1) + " : -n 1 " + search("--ref r.npy -k 2"),
                      "rank 1: -k is \"2\" here, but \"1\" on rank 0", 2));
  // The second rank runs where the file is not, as on a node without the file system.
  std::string const same = search("--ref r.npy -k 1");
  EXPECT_TRUE(refused(launcher() + " -n 1 " + same + " : -n 1 -wdir " +
                          folder.parent_path().string() + " " + same,
                      "rank 1: r.npy"));
}

TEST_F(Errors, AnIndexBeyondIvecsIsRefusedBeforeTheSearch) {
  write("huge.u8bin", std::string("\x01\0\0\x80\x01\0\0\0", 8)); // 2^31 + 1 rows of one byte.
  std::filesystem::resize_file(folder / "huge.u8bin", (std::uintmax_t{1} << 31) + 9);
  EXPECT_TRUE(refused(command("search --ref huge.u8bin -k 1 --out i.ivecs"), "2147483648"));
}

TEST_F(Errors, WrongUsage) {
  EXPECT_TRUE(refused(command("search --ref r.npy", 2), "-k", 2));
  for (auto const& [arguments, wanted] :
       {std::pair{"", "give a command"}, std::pair{"find", "find"},
        std::pair{"search -k 1", "--ref"}, std::pair{"search --ref r.npy -k 0", "whole number"},
        std::pair{"search --ref r.npy -k 1 --metric l7", "cosine"},
        std::pair{"search --ref r.npy -k 1 --memory 3XB", "512MB"},
        std::pair{"search --ref r.npy -k 1 --query ''", "--query"},
        std::pair{"search --ref r.npy -k 1 --query r.npy --include-self", "--include-self"}}) {
    EXPECT_TRUE(refused(command(arguments), wanted, 2)) << arguments;
  }
}

} // namespace
} // namespace kith::test
