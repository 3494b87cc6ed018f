#include "files.hpp"

namespace kith::io::test {
namespace {

using Cloud = Files;

/// Faces first, then vertices whose properties are out of order, with or without a list.
std::string ply(std::string const& format, bool list, int vertices) {
  std::string file = "ply\r\nformat " + format + " 1.0\ncomment x\nelement face 2\n" +
                     "property list uchar int corners\nelement vertex " + std::to_string(vertices) +
                     "\nproperty uchar class\nproperty float z\n" +
                     (list ? "property list ushort uchar views\n" : "") +
                     "property double x\nproperty short y\nend_header\n";
  bool const text = format == "ascii";
  auto const put = [&](auto value) {
    file += text ? std::to_string(value) + ' '
                 : bytes_of<decltype(value)>({value}, format == "binary_big_endian");
  };
  for (int face = 0; face < 2; ++face) {
    put(std::uint8_t{1});
    put(face);
    file += text ? "\n" : "";
  }
  for (int i = 0; i < vertices; ++i) {
    put(static_cast<std::uint8_t>(i));
    put(0.5F);
    if (list) {
      put(static_cast<std::uint16_t>(i % 2));
      file += i % 2 == 1 ? (text ? "7 " : "7") : "";
    }
    put(i + 0.25);
    put(static_cast<std::int16_t>(-i));
    file += text ? "\n" : "";
  }
  return file;
}

TEST_F(Cloud, ReadsPlyInEveryEncoding) {
  for (char const* const format : {"ascii", "binary_little_endian", "binary_big_endian"}) {
    for (bool const list : {false, true}) {
      SCOPED_TRACE(std::string(format) + (list ? " with a list" : ""));
      std::string const bytes = ply(format, list, 5000);
      auto const reader = open_reader(save("a.PLY", bytes), {"", "", "class"});
      EXPECT_EQ(reader->rows(), 5000);
      EXPECT_EQ(values_of(*reader, 4097, 2), (Values{4097.25, -4097, 0.5, 4098.25, -4098, 0.5}));
      EXPECT_EQ(reader->labels(3, 2), (Texts{"3", "4"}));
      EXPECT_EQ(open_reader(path("a.PLY"), {"y,z"})->holds_float64(), format[0] == 'a');

      EXPECT_TRUE(refused(save("b.ply", bytes.substr(0, bytes.size() - 9)), {}));
      EXPECT_TRUE(refused(save("b.ply", std::string(bytes).replace(bytes.find("5000"), 4, "4999")),
                          {"promises 4999"}));
    }
  }
}

TEST_F(Cloud, ExplainsABadPlyHeader) {
  std::string const start = "ply\nformat binary_little_endian 1.0\n";
  EXPECT_TRUE(refused(save("a.ply", "solid\n"), {"not a PLY"}));
  EXPECT_TRUE(refused(save("a.ply", start), {"end_header"}));
  EXPECT_TRUE(refused(save("a.ply", start + "end_header\n"), {"no element \"vertex\""}));
  EXPECT_TRUE(refused(save("a.ply", start + "element vertex -1\n"), {"line 3"}));
  EXPECT_TRUE(refused(save("a.ply", start + "element vertex 1\nproperty real x\n"), {"line 4"}));
  EXPECT_TRUE(refused(save("a.ply", start + "element vertex 1\nproperty int u\nend_header\n1234"),
                      {"no x, y and z", "\"u\""}));
}

TEST_F(Cloud, ReadsBareAndMolecularXyz) {
  for (char const* const text : {
           "1 2 3\n4 5 6\n",
           "1,2,3,255\n4,5,6,255\n",
           "//Z,Y,X\n3,2,1\n6,5,4\n",
           "C 1 2 3\nH 4 5 6\n",
           " 2\n\nC 1 2 3\nH 4 5 6\n\n",
           "2\r\n7 8 9 10\r\n6 1 2 3\r\n1 4 5 6",
           "2\nE=1 Properties=mass:R:1:tag:S:1:pos:R:3\n12 \"a b\" 1 2 3\n1 c 4 5 6\n",
       }) {
    EXPECT_EQ(values_of(save("a.xyz", text)), (Values{1, 2, 3, 4, 5, 6})) << text;
  }
}

TEST_F(Cloud, ReadsTheBoxOfExtendedXyz) {
  auto const box = [&](std::string const& comment) {
    Box const found = open_reader(save("a.xyz", "1\n" + comment + "\nC 1 2 3\n"))->sources()[0].box;
    return std::pair(found.kind, found.sides);
  };
  for (char const* const comment : {
           R"(Lattice="4 0 0 0 5 0 0 0 6" pbc="T T T")",
           R"(PBC = [True, True, True] lattice = [[4, 0, 0], [0, 5, 0], [0, 0, 6]])",
           R"(note="a \" pbc=F" Lattice='0 5 0 -4 2e-16 0 0 0 6' pbc={1 1 1})",
       }) {
    EXPECT_EQ(box(comment), std::pair(Box::periodic, Values{4, 5, 6})) << comment;
  }
  EXPECT_EQ(box(R"(Lattice="4 0 0 0 5 0 1 1 6" pbc="T T F")"),
            std::pair(Box::periodic, Values{4, 5, 0}));
  EXPECT_EQ(box(R"(Lattice="4 0 0 0 5 0 0 0 6")").first, Box::undecided);
  EXPECT_EQ(box(R"(Lattice="4 0 0 1e-6 5 0 0 0 6")").second, Values());
  EXPECT_EQ(box(R"(Lattice="4 0 0 2 5 0 0 0 6" pbc="F F F")").first, Box::open);
  EXPECT_EQ(box(R"(pbc="T T T")").first, Box::unknown);
  EXPECT_EQ(box(R"(Lattice="4 0 0 0 5")").first, Box::unknown);
  EXPECT_EQ(box(R"(Ann's "cluster, lattice=fcc)").first, Box::absent);
}

TEST_F(Cloud, ReadsAllFrames) {
  std::string const file =
      save("a.xyz", "0\n\n1\n7 8 9 10\nC 1 2 3 0.5\n\n2\n"
                    "Lattice=\"1 0 0 1 2 0 0 0 3\" pbc=\"T T F\"\nO 4 5 6\nH 7 8 9\n");
  ReadOptions const all{"", "", "", all_frames};
  EXPECT_EQ(values_of(file, all), (Values{1, 2, 3, 4, 5, 6, 7, 8, 9}));
  std::vector<Frame> const frames = open_reader(file, all)->sources()[0].frames;
  ASSERT_EQ(frames.size(), 3U);
  EXPECT_EQ(frames[2].rows, 2);
  EXPECT_EQ(frames[2].box.lattice, (Values{1, 0, 0, 1, 2, 0, 0, 0, 0}));
  EXPECT_TRUE(
      refused(save("a.xyz", "1\n\nC 1 2 3\n1\n\n4 5 6\n"), {"line 4", "other columns"}, all));
  EXPECT_TRUE(refused(save("a.xyz", "1\n\nC 1 2 3\n2\n\nC 4 5 6\n"), {"promises 2 atoms"}, all));
}

TEST_F(Cloud, LetsTheUserPickAFrame) {
  std::string const file = save("a.xyz", "1\n\nC 1 2 3\n2\nlater\nO 4 5 6\nH 7 8 9\n");
  EXPECT_TRUE(refused(file, {"2 frame(s)", "--frame"}));
  EXPECT_TRUE(refused(file, {"from 0 to 1"}, {"", "", "", 2}));
  EXPECT_EQ(values_of(file, {"", "", "", 0}), (Values{1, 2, 3}));
  EXPECT_EQ(open_reader(file, {"", "", "species", 1})->labels(0, 2), (Texts{"O", "H"}));
  EXPECT_TRUE(refused(save("a.xyz", "3\n\nC 1 2 3\n"), {"line 1", "promises 3 atoms"}));
  EXPECT_TRUE(refused(save("a.xyz", "1\n\nC 1 2 3\nH 4 5 6\n"), {"line 4"}, {"", "", "", 0}));
}

} // namespace
} // namespace kith::io::test
