// Which lines of a text table are points, and which columns are coordinates.

#include "files.hpp"

namespace kith::io::test {
namespace {

class Layout : public Files {
protected:
  Values values(std::string const& text, ReadOptions const& options = {}) const {
    return values_of(save("a.csv", text), options);
  }

  auto refuses(std::string const& text, Texts const& parts, ReadOptions const& options = {}) const {
    return refused(save("a.csv", text), parts, options);
  }

  static std::string repeated(std::string const& line, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      text += line;
    }
    return text;
  }
};

TEST_F(Layout, AColumnNamedLikeAnIdNamesTheRows) {
  for (std::string const name : {"rownames", "row.names", "index", "ID", "sample_id", "Sample ID",
                                 "PassengerId", "userid", "ID_REF", "Unnamed: 0"}) {
    SCOPED_TRACE(name);
    auto const reader = open_reader(save("a.csv", name + ",x\n7,0\n3,0.9\n"));
    EXPECT_EQ(values_of(*reader, 0, 2), (Values{0, 0.9}));
    EXPECT_EQ(reader->ids(0, 2), (Texts{"7", "3"}));
  }
  EXPECT_EQ(values(",x,id,site_id\n0,5,7,2\n"), Values{5});
  EXPECT_EQ(values("# id x\n7 5\n"), Values{5});
  EXPECT_EQ(values("acid,Grid,heat index,index_1\n1,2,3,4\n"), (Values{1, 2, 3, 4}));
  EXPECT_EQ(values("id,x\n7,5\n", {"id,x"}), (Values{7, 5}));
  EXPECT_FALSE(open_reader(save("a.csv", "x,fold_id\n1,2\n"), {"", "", "fold_id"})->selection().id);
  EXPECT_EQ(open_labels(save("a.csv", "id,class_id\n7,5\n"), 1)->labels(0, 1), Texts{"5"});
  EXPECT_TRUE(refuses("id,x\n7,5\n3,1\nTotal,6\n", {"line 4", "totals"}));
  EXPECT_TRUE(refuses("index,x\n1.33,5\n", {"line 2", "--id-column 0", "--columns"}));
}

TEST_F(Layout, StopsAtAFirstColumnThatCountsUp) {
  for (std::string const header : {"", "n,v\n", "X,y\n"}) {
    std::string const text = header + "892,0\n893,0.9\n894.0,0.1\n";
    EXPECT_TRUE(refuses(text, {"counts up", "--id-column 0", "--columns 0-1"}));
    EXPECT_EQ(values(text, {"", "0"}), (Values{0, 0.9, 0.1}));
    EXPECT_EQ(values(text, {"0-1"}).size(), 6U);
  }
  EXPECT_EQ(values("x,y\n0,0\n1,0\n2,0\n").size(), 6U);
  EXPECT_EQ(values("0,0\n1,0\n2,0\n0,1\n").size(), 8U);
  EXPECT_EQ(values("0\n1\n2\n").size(), 3U);
  std::string const cloud = save("a.xyz", "1 0 0 5\n2 0 0 6\n3 0 0 7\n");
  EXPECT_TRUE(refused(cloud, {"--id-column"}));
  EXPECT_EQ(values_of(cloud, {"", "0"}), (Values{0, 0, 5, 0, 0, 6, 0, 0, 7}));
}

TEST_F(Layout, FindsAHeaderWithNumbers) {
  for (std::string const header : {"0,1,label\n", "400,410,class\n"}) {
    EXPECT_EQ(values(header + "0.5,0.25,a\n3.5,4.25,b\n", {"", "", "last"}),
              (Values{0.5, 0.25, 3.5, 4.25}));
  }
  EXPECT_EQ(values("0,1,y\n0.5,0.25,1\n3.5,4.25,0\n", {"", "", "last"}).size(), 4U);
  EXPECT_EQ(values("7,3,kind\n1,2,a\n", {"", "", "kind"}), (Values{1, 2}));
  EXPECT_EQ(values("id,400,410,420\n7,0.5,0.5,0.5\n3,1.5,1.5,1.5\n").size(), 6U);
  for (std::string const top :
       {"side,l,r\nnode,1,2\n,,\n", "side,l,l\nnode,1,2\nrow,,\n", ",l,r\n,1,2\n"}) {
    for (char const* const id : {"", "0"}) {
      EXPECT_EQ(values(top + "0,0.5,0.5\n1,3.5,4.5\n", {"", id}), (Values{0.5, 0.5, 3.5, 4.5}));
    }
  }
  EXPECT_EQ(values("a,b,2020\n1,5,2\n", {"", "", "", {}, true}), (Values{1, 5, 2}));
}

TEST_F(Layout, StopsAtALineThatMayBeAHeader) {
  for (std::string const& text : {
           std::string("1,2,3,4,5\n7,0,9,3,3\n4,4,0,1,8\n"),
           std::string("0,1\n0.5,0.25\n3.5,4.25\n"),
           std::string("450,550,670\n0.5,0.25,0.1\n"),
           std::string("1.1,1.9,3.2,4.1,5.3,6.2,7.1,8.4\n1,0,1,0,1,0,1,0\n"),
           "0,1,2,3,0\n" + repeated("5,3,8,1,1\n", 9),
           "0\n" + repeated("0.5\n", 20),
       }) {
    SCOPED_TRACE(text);
    EXPECT_TRUE(refuses(text, {"line 1", "--header", "--no-header"}));
    EXPECT_LT(values(text, {"", "", "", {}, true}).size(),
              values(text, {"", "", "", {}, false}).size());
  }
  EXPECT_TRUE(refuses("a,b\nnode,1\n5,2\n7,3\n", {"line 2", "--header"}, {"", "0"}));
  EXPECT_TRUE(refuses("1,2 m\n5,2\n7,3\n", {"line 1", "\"2 m\" is not a number"}));
  EXPECT_EQ(values("0,0,0\n0.5,1.5,2.5\n").size(), 6U);
  EXPECT_EQ(values("1,2,3,4,5\n6,7,8,9,10\n").size(), 10U);
  EXPECT_EQ(values("a,b,c\n1,2,3\n0.5,0.5,0.5\n").size(), 6U);
}

TEST_F(Layout, ReadsColumnsAlignedWithTabs) {
  for (char const* const text :
       {"0\t0\n3\t\t4\n3\t5\n", "0\t\t0\n3\t\t4\n3\t\t5\n",
        "x pos\t\t\ty pos\n\t0\t0\n3 \t \t4\n3\t\t\t5\t\n", "0\t0\n3   4\n3\t5\n"}) {
    EXPECT_EQ(values(text), (Values{0, 0, 3, 4, 3, 5})) << text;
  }
  EXPECT_EQ(values(repeated("1\t1\n", 300) + "3\t\t4\n").back(), 4);
  EXPECT_TRUE(refuses("1\t\t3\n\t5\t6\n", {"missing"}));
  EXPECT_TRUE(refuses("a\tb\tc\n1\t\t3\n4\t\t6\n", {"column \"b\"", "missing"}));
}

TEST_F(Layout, PutsLatitudeFirst) {
  ReadOptions options;
  options.on_sphere = true;
  for (std::string const header : {"lon,lat", "Longitude,Latitude", "pickup_lng,pickup_lat",
                                   "decimalLongitude,decimalLatitude", "RA,Dec", "# lon,lat"}) {
    EXPECT_EQ(values(header + "\n0.1,0.9\n", options), (Values{0.9, 0.1})) << header;
  }
  EXPECT_EQ(values("lat,lon\n0.9,0.1\n", options), (Values{0.9, 0.1}));
  EXPECT_EQ(values("lon,lat\n0.1,0.9\n"), (Values{0.1, 0.9}));

  options.like = open_reader(save("r.csv", "lon,lat\n0,0\n"), options)->selection();
  EXPECT_EQ(values("lat,lon\n0.9,0.1\n", options), (Values{0.9, 0.1}));
  EXPECT_TRUE(refuses("0.1,0.9\n", {"longitude first", "--columns 1,0"}, options));
  options.columns = "1,0";
  EXPECT_EQ(values("0.1,0.9\n", options), (Values{0.9, 0.1}));
}

TEST_F(Layout, MatchesHeadersToEachOtherAfterAFileWithNone) {
  auto const set =
      open_set({save("1.csv", "1,2\n"), save("2.csv", "x,y\n3,4\n"), save("3.csv", "y,x\n6,5\n")});
  EXPECT_EQ(values_of(*set, 0, 3), (Values{1, 2, 3, 4, 5, 6}));
}

TEST_F(Layout, RefusesIntegersThatWouldBeRounded) {
  for (std::string const cell :
       {"1700000000000000001", "-9007199254740993", "\"+9007199254740993\"",
        "1700000000000000001.0", "18446744073709551617"}) {
    EXPECT_TRUE(refuses("t\n1\n" + cell, {"line 3, column \"t\"", "no exact float64"})) << cell;
  }
  EXPECT_EQ(values("t,x\n1700000000000000001,2\n", {"x"}), Values{2});
  EXPECT_EQ(values("1.7000000000000001e18 -1700000000000000000"), (Values{1.7e18, -1.7e18}));
}

} // namespace
} // namespace kith::io::test
