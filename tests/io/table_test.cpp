#include "files.hpp"

#include <array>
#include <random>
#include <sstream>

namespace kith::io::test {
namespace {

class Text : public Files {
protected:
  std::unique_ptr<Reader> open(std::string const& text, ReadOptions const& options = {}) const {
    return open_reader(save("a.csv", text), options);
  }

  Values values(std::string const& text, ReadOptions const& options = {}) const {
    return values_of(save("a.csv", text), options);
  }

  auto refuses(std::string const& text, Texts const& parts, ReadOptions const& options = {}) const {
    return refused(save("a.csv", text), parts, options);
  }

  bool notes(std::string const& text, std::string const& part, ReadOptions const& options = {}) {
    return testing::PrintToString(open(text, options)->notes()).find(part) != std::string::npos;
  }
};

TEST_F(Text, ReadsATableAsPeopleSaveIt) {
  for (char const* const text : {
           "1.5,2,-3\n4,5e-1,6\n",
           "1.5,2,-3\r\n4,.5,6.",
           "a,b,c\r1.5,2,-3\r4,0.5,+6\r",
           "\ufeff1.5;2;-3\n4;0.5;6\n",
           "a;b;c\n1,5;2;-3\n4;0,5;6\n",
           "1,5\t2\t-3\n4\t0,500\t6\n",
           "  1.5   2\t-3 \n\n\t4 0.5  6\n \n",
           "1.5 , 2,\t-3\n4, 0.5, 6\n",
           "\"a, m\",\"b\nwide\",\"c \"\"x\"\"\"\n\"1.5\",\"2\",\"-3\"\n\" 4 \",0.5,6\n",
           "a,b,c,\n1.5,2,-3,\n4,0.5,6,\n,,,\n",
           "a,b,c\n1.5,2,-3,\n4,0.5,6,\n",
           "# 1 2, \"3\n1.5,2,-3\n#7,8,9\n4,0.5,6\n",
           "# step 5\n1.5 2 -3\n4 0.5 6\n",
           "Results of 2024\n\na,b,c\n1.5,2,-3\n4,0.5,6\n",
           "Results,,\nRows,2,\n,,\na,b,c\n1.5,2,-3\n4,0.5,6\n",
           "sep=;\n1.5;2;-3\n4;0.5;6\n",
           ",a,b,c\n0,1.5,2,-3\n1,4,0.5,6\n",
           ",0,1,2\n0,1.5,2,-3\n1,4,0.5,6\n",
           "\"a\" \"b\" \"c\"\n\"1\" 1.5 2 -3\n\"2\" 4 0.5 6\n",
           "one 1.5 2 -3\ntwo 4 0.5 6\n",
           "2 3\none 1.5 2 -3 \ntwo 4 0.5 6 \n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(open(text)->columns(), 3);
    EXPECT_EQ(values(text), (Values{1.5, 2, -3, 4, 0.5, 6}));
  }
}

TEST_F(Text, ReadsTheSmallestTables) {
  EXPECT_EQ(values("7"), Values{7});
  EXPECT_EQ(values("x\n1\n2\n"), (Values{1, 2}));
  EXPECT_EQ(values("x,y\n1,2"), (Values{1, 2}));
  EXPECT_EQ(values("2 1\n3 4\n5 6\n"), (Values{2, 1, 3, 4, 5, 6}));
  EXPECT_EQ(values("0,1,2\n3,4,5\n"), (Values{0, 1, 2, 3, 4, 5}));
}

TEST_F(Text, RoundsLongNumbersCorrectly) {
  EXPECT_EQ(values("999999999999999 9007199254740993e0 18446744073709551616 007 2E3 1e-999"),
            (Values{999999999999999, 0x1p53, 0x1p64, 7, 2000, 0}));
}

TEST_F(Text, NamesTheLineAndColumnOfABadValue) {
  EXPECT_TRUE(
      refuses("a,pH\n\n1,2\n3,n/a\n", {"line 4, column \"pH\"", "\"n/a\" is not a number"}));
  EXPECT_TRUE(refuses("1,?\n3,4\n", {"line 1, column 1"}));
  EXPECT_TRUE(refuses("NA,NA\n3,4\n", {"line 1, column 0"}));
  EXPECT_TRUE(refuses("Bob,?\nAl,3\n", {"line 1, column 1"}, {"1"}));
  EXPECT_TRUE(refuses("1,2\n#N/A,4\n", {"line 2, column 0"}));
  EXPECT_TRUE(refuses("1\t2\t3\n4\t\t6\n", {"line 2, column 1", "missing"}));
  EXPECT_TRUE(refuses("1,2\n3,4x\n", {"line 2", "\"4x\""}));
  for (std::string const value : {"nan", "-Infinity", "1e999"}) {
    EXPECT_TRUE(refuses("1,2\n3," + value, {"line 2, column 1", "not a finite"}));
  }
  EXPECT_TRUE(refuses("a,b\n1,\"x\ny\"\n?,z\n", {"line 4"}, {"a"}));
}

TEST_F(Text, RefusesRowsOfAnotherWidth) {
  EXPECT_TRUE(refuses("1,2,3\n4,5\n", {"line 2", "2 field(s)", "has 3"}));
  EXPECT_TRUE(refuses("1,2\n3,4,5\n6,7,8\n", {"line 1"}));
  EXPECT_TRUE(refuses("1 2\n3 4\n5 6 7\n", {"line 3", "3 field(s)"}, {"0"}));
  EXPECT_TRUE(refuses("1 2\n3 4\n5-6\n", {"line 3"}));
  EXPECT_TRUE(refuses("1,a\n2,\"b\n3,c\n4,\"d\"\n", {"line 2", "never closes"}, {"0"}));
}

TEST_F(Text, DoesNotGuess) {
  EXPECT_TRUE(refuses("x\n1,5\n2,5\n", {"line 1"}));
  EXPECT_TRUE(refuses("1,5;2\n1.234;3\n", {"line 2", "ambiguous"}));
  EXPECT_TRUE(refuses("1,234\t2\n5\t3\n", {"line 1", "ambiguous"}));
  EXPECT_TRUE(refuses("\"1,234\",2\n5,3\n", {"line 1", "ambiguous"}));
  EXPECT_TRUE(refuses("a,b\nkg,m\n1,2\n", {"line 2", "look like the header"}));
  EXPECT_TRUE(refuses("0,1,2\n0.5,1,1\n", {"line 1", "header or a point"}));
  ReadOptions options;
  options.header = true;
  EXPECT_EQ(values("0,1,2\n0.5,1,1\n", options), (Values{0.5, 1, 1}));
  options.header = false;
  EXPECT_EQ(values("0,1,2\n0.5,1,1\n", options), (Values{0, 1, 2, 0.5, 1, 1}));
}

TEST_F(Text, RefusesWhatIsNoTable) {
  EXPECT_TRUE(refuses("a,b\n", {"no rows of numbers"}));
  EXPECT_TRUE(refuses("\n \n", {"no rows"}));
  EXPECT_TRUE(refuses(std::string("1,2\0", 4), {"zero byte"}));
  EXPECT_TRUE(refuses("\xff\xfe"
                      "1",
                      {"UTF-16"}));
  EXPECT_TRUE(refuses(std::string((64 << 20) + 1, '1'), {"line 1", "longer than the limit"}));
  std::string wide;
  for (int i = 0; i < 1 << 20; ++i) {
    wide += "1,";
  }
  EXPECT_TRUE(refuses(wide + "1", {"1 to 1048576"}));
}

TEST_F(Text, SaysWhatItLeavesOut) {
  EXPECT_TRUE(notes("Title\na,b\n1,2\n", "1 line(s) above the table"));
  EXPECT_TRUE(notes("1,2\n3,4\n,\n", "no values skipped, the first on line 3"));
  EXPECT_TRUE(notes("1\t2\n3\t4\n\t\n", "no values skipped"));
  EXPECT_TRUE(notes("1,2,\n3,4,\n", "empty column"));
  EXPECT_TRUE(notes("1,2\n#5,6\n3,4\n", "1 comment(s)"));
  EXPECT_TRUE(notes(",a\n0,1\n", "column 0 names the rows"));
  EXPECT_TRUE(notes(",a,b\n0,p,1\n", "not used", {"", "a"}));
  EXPECT_TRUE(notes("Id,a\n0,1\n", "names the rows"));
  EXPECT_EQ(open("a,b\n1,2\n")->notes(), Texts{});
}

TEST_F(Text, SelectsCoordinatesIdsAndLabels) {
  std::string const text = "name,x-1,Y,z,class\n\"Lee, \"\"A\"\"\",1,2,3,big cat\n#7,4,5,6,dog\n";
  auto const reader = open(text, {"", "NAME", "last"});
  EXPECT_EQ(values_of(*reader, 0, 2), (Values{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(reader->ids(0, 2), (Texts{"Lee, \"A\"", "#7"}));
  EXPECT_EQ(reader->labels(0, 2), (Texts{"big cat", "dog"}));
  EXPECT_EQ(reader->place(1, 1), path("a.csv") + ", line 3, column \"Y\"");
  EXPECT_TRUE(fails([&] { reader->targets(0, 2); }, {"line 2, column \"class\""}));

  EXPECT_EQ(values(text, {"z, x-1"}), (Values{3, 1, 6, 4}));
  EXPECT_EQ(values(text, {"y-z"}), (Values{2, 3, 5, 6}));
  EXPECT_EQ(open(text, {"1", "", "3,2"})->targets(0, 2), (Values{3, 2, 6, 5}));
  EXPECT_TRUE(refuses(text, {"no column \"w\"", "\"x-1\", \"Y\""}, {"w"}));
  EXPECT_TRUE(refuses("a,a\n1,2\n", {"several columns"}, {"a"}));
  EXPECT_TRUE(fails(
      [&] {
        open("1,a\n2,\n", {"", "", "1"})->labels(0, 2);
      },
      {"line 2", "missing"}));
}

TEST_F(Text, MatchesQueriesToReferences) {
  ReadOptions options{"", "", "class"};
  options.like = open("class,x,y\na,1,2\n", options)->selection();
  EXPECT_EQ(values("Y;extra;X\n2;9;1\n", options), (Values{1, 2}));
  EXPECT_TRUE(notes("Y;extra;X\n2;9;1\n", "extra", options));
  EXPECT_EQ(open("y,x,class\n2,1,b\n", options)->labels(0, 1), Texts{"b"});
  EXPECT_EQ(open("b,1,2\n", options)->labels(0, 1), Texts{"b"});
  EXPECT_EQ(values("1,2\n", options), (Values{1, 2}));
  EXPECT_TRUE(refuses("x,w\n1,2\n", {"no column \"y\", which the references have"}, options));

  options = {"2,1", "", "0"};
  options.like = open("a,1,2\n", options)->selection();
  EXPECT_EQ(values("3,4\n", options), (Values{4, 3}));

  auto const set = open_set({save("1.csv", "x,y,c\n1,2,p\n"), save("2.csv", "c,y,x\nq,4,3\n")},
                            {"", "", "last"});
  EXPECT_EQ(values_of(*set, 0, 2), (Values{1, 2, 3, 4}));
  EXPECT_EQ(set->labels(0, 2), (Texts{"p", "q"}));
}

TEST_F(Text, TakesAnyWordAsAName) {
  Texts const words{"the", ",", "\"", "#", "1,000", ";", "2", "\"\"", "a", "b"};
  std::string text;
  for (std::string const& word : words) {
    text += word + " 0.5 -1\n";
  }
  EXPECT_EQ(open(text)->ids(0, 10), words);
  EXPECT_EQ(open("10 2\n" + text)->ids(0, 10), words);
  EXPECT_EQ(values(text).size(), 20U);
  EXPECT_TRUE(refuses("11 2\n" + text, {"promises 11 rows, but 10"}));
  EXPECT_TRUE(refuses("9 2\n" + text, {"promises 9 rows, but 10"}));
}

TEST_F(Text, ReadsLabelFiles) {
  auto const labels = [&](std::string const& text, ReadOptions const& options = {}) {
    return open_labels(save("labels.txt", text), 3, options)->labels(0, 3);
  };
  EXPECT_EQ(labels("y\n1\n2\n1\n"), (Texts{"1", "2", "1"}));
  EXPECT_EQ(labels("New York\nRome, Italy\n#3\n"), (Texts{"New York", "Rome, Italy", "#3"}));
  EXPECT_EQ(labels("Class 1\nClass 2\nClass 1\n"), (Texts{"Class 1", "Class 2", "Class 1"}));
  EXPECT_EQ(labels("kind\ncat\ndog\ncat\n"), (Texts{"cat", "dog", "cat"}));
  EXPECT_EQ(labels(",kind\n0,cat\n1,dog\n2,cat\n"), (Texts{"cat", "dog", "cat"}));
  EXPECT_EQ(labels("who,kind\na,x\nb,y\nc,x\n", {"", "", "kind"}), (Texts{"x", "y", "x"}));
  EXPECT_TRUE(fails([&] { labels("cat\ndog\ncat\ndog\n"); }, {"4 labels for 3"}));
  EXPECT_TRUE(fails([&] { labels("label\ncat\ndog\n"); }, {"2 labels for 3"}));
  EXPECT_EQ(open_labels(save("t.csv", "1,5;2\n3;4\n"), 2)->targets(0, 2), (Values{1.5, 2, 3, 4}));
}

TEST_F(Text, ReadsAnySliceOfALargeTableExactly) {
  std::mt19937_64 random(1);
  for (std::string const separator : {",", ";", "\t", " "}) {
    constexpr std::int64_t rows = 30000;
    std::ostringstream text;
    text.precision(17);
    Values expected;
    for (std::int64_t row = 0; row < rows; ++row) {
      text << (separator != " " && row % 97 == 0 ? "\"a,;\t\r\n\"\"b\"" : "a");
      for (int column = 0; column < 3; ++column) {
        double const value = std::normal_distribution<>(0, 1e3)(random);
        // Whole numbers at first, so that the decimal mark shows late.
        expected.push_back(row < 1000 ? static_cast<int>(value) : value);
        text << separator << expected.back();
      }
      text << std::array{"\n", "\r\n", "\r", "\n\n# note\n"}[random() % 4];
    }
    std::string bytes = text.str();
    std::replace(bytes.begin(), bytes.end(), '.', separator == ";" ? ',' : '.');
    auto const reader = open_reader(save(separator == "," ? "a.csv.gz" : "a.csv", bytes), {"1-3"});
    ASSERT_EQ(reader->rows(), rows);
    EXPECT_TRUE(values_of(*reader, 0, rows) == expected);
    for (int slice = 0; slice < 20; ++slice) {
      auto const first = static_cast<std::int64_t>(random() % rows);
      auto const count = std::min(static_cast<std::int64_t>(random() % 9000), rows - first);
      EXPECT_TRUE(values_of(*reader, first, count) ==
                  Values(expected.begin() + 3 * first, expected.begin() + 3 * (first + count)));
    }
  }
}

} // namespace
} // namespace kith::io::test
