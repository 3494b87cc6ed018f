#include "files.hpp"

#include "io/output/csv.hpp"
#include "io/output/output_file.hpp"
#include "io/writer.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

namespace kith::io::test {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t indices[] = {4, 0, 2, 9, 1, 3};
constexpr float distances[] = {0, 0.1F, 5, 1e20F, 0.25F, 1.0F / 3};
constexpr char const* csv = "query,rank,index,distance\n0,0,4,0\n0,1,0,0.1\n1,0,2,5\n1,1,9,1e+20\n"
                            "2,0,1,0.25\n2,1,3,0.33333334\n";

ResultRows rows(std::int64_t first, std::int64_t count) {
  return {first, count, indices + 2 * first, distances + 2 * first};
}

class Writing : public Files {
protected:
  std::unique_ptr<Writer> open(std::string const& name, Opening opening = Opening::create,
                               Content content = Content::indices) const {
    return open_writer(path(name), content, shape, opening);
  }

  std::string write_all(std::string const& name, Content content = Content::indices) const {
    auto const writer = open(name, Opening::create, content);
    writer->write(rows(0, 1));
    writer->write(rows(1, 2));
    writer->commit();
    return path(name);
  }

  ResultShape shape{3, 2, 9};
};

TEST_F(Writing, WritesEachFormat) {
  write_all("a.csv");
  EXPECT_EQ(contents("a.csv"), csv);
  write_all("a.IVECS");
  EXPECT_EQ(contents("a.IVECS"), bytes_of<std::int32_t>({2, 4, 0, 2, 2, 9, 2, 1, 3}));
  EXPECT_EQ(values_of(write_all("a.npy")), Values(indices, indices + 6));
  EXPECT_EQ(contents("a.npy").size(), 128U + 48U);
  for (char const* const name : {"d.npy", "d.fvecs"}) {
    EXPECT_EQ(values_of(write_all(name, Content::distances)), Values(distances, distances + 6));
  }
  EXPECT_EQ(listing(), (Texts{"a.IVECS", "a.csv", "a.npy", "d.fvecs", "d.npy"}));
}

TEST_F(Writing, NeverPutsCsvUnderTheNameOfAnotherFormat) {
  for (std::string const name :
       {"a.arrow", "a.XLSX", "a.Json", "a.csv.gz", "a.csv.ZST", "a.npy.bz2", "a.mat", "a.h5ad",
        "a.safetensors", "a.fbin", "a.ply", "a-idx2-ubyte"}) {
    for (Content const content : {Content::indices, Content::distances, Content::values}) {
      EXPECT_TRUE(fails([&] { open(name, Opening::create, content); }, {name, "does not write"}));
    }
  }
  EXPECT_TRUE(fails([&] { open("a.npz:indices"); }, {"name of the dataset"}));
  fs::create_symlink("a.feather", path("latest"));
  fs::create_symlink("a.npy", path("link.csv"));
  EXPECT_TRUE(fails([&] { open("latest"); }, {".feather"}));
  EXPECT_TRUE(fails([&] { open("link.csv"); }, {"a.npy", "another format"}));
  EXPECT_EQ(listing(), (Texts{"latest", "link.csv"}));

  for (std::string const name : {"json", "a.txt", "a.dat", "run.k10", "a.npy.csv", "at 12:30"}) {
    write_all(name);
    EXPECT_EQ(contents(name), csv);
  }
}

TEST_F(Writing, SeparatesTsvByTabs) {
  std::string tsv = csv;
  std::replace(tsv.begin(), tsv.end(), ',', '\t');
  write_all("a.TSV");
  EXPECT_EQ(contents("a.TSV"), tsv);
}

TEST_F(Writing, KeepsFloat64OrSaysThatItCannot) {
  shape = {1, 2, 9, ElementType::float64};
  Values const wide{0.1 + 0.2, 1e300};
  ResultRows const row{0, 1, indices, wide.data()};
  EXPECT_EQ(open("a.csv")->encode(row), "0,0,4,0.30000000000000004\n0,1,0,1e+300\n");
  EXPECT_EQ(open("a.npy", Opening::create, Content::distances)->encode(row), bytes_of(wide));
  EXPECT_TRUE(fails([&] { open("a.fvecs", Opening::create, Content::distances)->write(row); },
                    {"a.fvecs", "1e+300"}));
}

TEST_F(Writing, SplitsALargeBatch) {
  shape = {200000, 3, 600000};
  std::vector<std::int64_t> many(600000);
  std::vector<float> far(many.size());
  std::string expected = "query,rank,index,distance\n";
  for (std::size_t i = 0; i < many.size(); ++i) {
    many[i] = static_cast<std::int64_t>(i);
    far[i] = static_cast<float>(i % 7);
    expected += std::to_string(i / 3) + ',' + std::to_string(i % 3) + ',' + std::to_string(i) +
                ',' + std::to_string(i % 7) + '\n';
  }
  for (char const* const name : {"a.csv", "a.ivecs"}) {
    auto const writer = open(name);
    writer->write({0, shape.queries, many.data(), far.data()});
    writer->commit();
  }
  EXPECT_TRUE(contents("a.csv") == expected);
  EXPECT_TRUE(values_of(path("a.ivecs")) == Values(many.begin(), many.end()));
}

TEST_F(Writing, SeveralWritersGiveTheBytesOfOne) {
  for (std::string const name : {"a.npy", "a.ivecs", "a.csv"}) {
    auto const owner = open(name);
    auto other = open(name, Opening::join);
    if (owner->placement() == Placement::by_row) {
      other->write(rows(1, 2));
      owner->write(rows(0, 1));
    } else {
      std::string const first = owner->encode(rows(0, 1));
      other->write_at(static_cast<std::int64_t>(first.size()), other->encode(rows(1, 2)));
      owner->write_at(0, first);
    }
    other->sync();
    other.reset();
    owner->commit();
    write_all("alone-" + name);
    EXPECT_EQ(contents(name), contents("alone-" + name));
  }
}

TEST_F(Writing, LeavesAnEarlierResultUntilCommit) {
  fs::permissions(save("a.csv", "earlier"), fs::perms{0640});
  open("a.csv")->write(rows(0, 3));
  EXPECT_EQ(contents("a.csv"), "earlier");
  EXPECT_EQ(listing(), Texts{"a.csv"});

  save("a.csv.partial", std::string(1000, 'x')); // As a killed run leaves it.
  write_all("a.csv");
  EXPECT_EQ(contents("a.csv"), csv);
  EXPECT_EQ(fs::status(path("a.csv")).permissions(), fs::perms{0640});
}

TEST_F(Writing, ResumesOnlyTheSameResult) {
  EXPECT_TRUE(fails([&] { open("a.npy", Opening::lock); }, {"a.npy.partial", "damaged"}));
  auto first = open("a.npy");
  first->write(rows(0, 2));
  first->keep();
  first.reset();
  EXPECT_TRUE(fails([&] { open("a.npy", Opening::lock, Content::distances); }, {"another search"}));

  auto const second = open("a.npy", Opening::lock);
  second->write(rows(2, 1));
  second->commit();
  EXPECT_EQ(values_of(path("a.npy")), Values(indices, indices + 6));
}

TEST_F(Writing, NeverPublishesTheFileOfAnotherRun) {
  auto first = open("a.csv");
  first->write(rows(0, 3));
  fs::remove(path("a.csv.partial")); // As a second run does, where no lock keeps it out.
  auto const second = open("a.csv");
  EXPECT_TRUE(fails([&] { first->commit(); }, {"removed or replaced"}));
  first.reset();
  EXPECT_EQ(listing(), Texts{"a.csv.partial"});
}

TEST(Checksum, DependsOnPlacesAndNotOnTheDivision) {
  std::string bytes(700'001, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    bytes[at] = static_cast<char>(at * at % 251);
  }
  std::uint32_t const whole = checksum_of(5, bytes);
  for (std::size_t const cut : {0, 1, 262'144, 300'007}) {
    EXPECT_EQ(checksum_of(5, bytes.substr(0, cut)) ^
                  checksum_of(5 + static_cast<std::int64_t>(cut), bytes.substr(cut)),
              whole);
  }
  EXPECT_NE(checksum_of(6, bytes), whole);
  bytes[400'000] ^= 1;
  EXPECT_NE(checksum_of(5, bytes), whole);
}

TEST_F(Writing, RefusesBeforeAnyRowArrives) {
  fs::create_directory(path("folder"));
  EXPECT_TRUE(fails([&] { open("missing/a.csv"); }, {"missing/a.csv", "No such file"}));
  EXPECT_TRUE(fails([&] { open("folder"); }, {"directory"}));
  EXPECT_TRUE(fails([&] { open("a.fvecs"); }, {"does not write indices"}));
  EXPECT_TRUE(fails([&] { open("a.csv.gz"); }, {"does not write"}));
  EXPECT_TRUE(fails([&] { open("a.h5:x"); }, {"name of the dataset"}));
  shape.largest_index = std::int64_t{1} << 31;
  EXPECT_TRUE(fails([&] { open("a.ivecs"); }, {"2147483648", ".npy"}));
  EXPECT_EQ(listing(), Texts{"folder"});

  auto const running = open("a.csv");
  EXPECT_TRUE(fails([&] { open("a.csv"); }, {"another run"}));
  EXPECT_EQ(listing(), (Texts{"a.csv.partial", "folder"}));
}

TEST_F(Writing, ReportsAFullDisk) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  rlimit const small{30, before.rlim_max};
  auto const handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  auto const early = fails([&] { open("a.ivecs"); }, {"room for 36 bytes", "Free some space"});
  auto const late = fails([&] { write_all("a.csv"); }, {"a.csv", "Free some space"});
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(early);
  EXPECT_TRUE(late);
  EXPECT_EQ(listing(), Texts{});
}

TEST_F(Writing, FollowsSymbolicLinks) {
  fs::create_symlink("target", path("link"));
  fs::create_hard_link(save("input", "1"), path("twin"));
  EXPECT_TRUE(same_file(path("link"), path("./target")));
  EXPECT_TRUE(same_file(path("input"), path("twin")));
  EXPECT_TRUE(same_file(save("a.h5", "1") + ":/train", path("a.h5")));
  EXPECT_FALSE(same_file(path("link"), path("input")));
  write_all("link");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(contents("target"), csv);
}

TEST_F(Writing, StreamsIntoAPipe) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  int const end = ::open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  EXPECT_EQ(open("pipe")->placement(), Placement::in_order); // And writes no header.
  write_all("pipe");
  std::string got(1000, '\0');
  got.resize(static_cast<std::size_t>(::read(end, got.data(), got.size())));
  ::close(end);
  EXPECT_EQ(got, csv);
  EXPECT_TRUE(fs::is_fifo(path("pipe")));
}

TEST_F(Writing, AppendsToAFileBehindADescriptor) {
  int const log = ::open(save("log", "before\n").c_str(), O_WRONLY | O_APPEND);
  fs::create_symlink("/dev/fd/" + std::to_string(log), path("link"));
  write_all("link");
  ::close(log);
  EXPECT_EQ(contents("log"), std::string("before\n") + csv);
}

TEST_F(Writing, NamesStayText) {
  Texts const names{"=1+1", "a,\"b\"", "-1", "-1+2", " @x"};
  shape.query_name = [&](std::int64_t i) -> std::string_view { return names.at(std::size_t(i)); };
  shape.reference_name = shape.query_name;
  EXPECT_EQ(open("a.csv")->encode(rows(2, 1)),
            "2,0,1,0.25,-1,\"a,\"\"b\"\"\"\n2,1,3,0.33333334,-1,\"'-1+2\"\n");
  EXPECT_EQ(csv_field(names[0]), "\"'=1+1\"");
  EXPECT_EQ(csv_field(names[4]), "\"' @x\"");
  EXPECT_EQ(csv_field("two\nlines"), "\"two\nlines\"");
  EXPECT_EQ(csv_field("Iris-setosa"), "Iris-setosa");
}

} // namespace
} // namespace kith::io::test
