#include "program.hpp"

#include <nlohmann/json.hpp>

#include <cstdlib>

namespace kith::test {
namespace {

using Decks = Program;
namespace fs = std::filesystem;

TEST_F(Decks, EveryShippedDeckRuns) {
  char const* const inputs = std::getenv("KITH_INPUTS");
  fs::path const decks = fs::absolute(inputs != nullptr ? inputs : "inputs");
  ASSERT_TRUE(fs::exists(decks / "demo.toml")) << "set KITH_INPUTS to the folder inputs/";
  fs::path const generator = fs::read_symlink("/proc/self/exe").parent_path() / "kith-demo-data";
  ASSERT_EQ(shell("'" + generator.string() + "' build/demo").status, 0);
  for (auto const& deck : fs::directory_iterator(decks)) {
    if (deck.path().filename() != "fashion-mnist.toml") { // It has a test of its own.
      std::string const name = deck.path().stem().string();
      bool const is_command =
          std::set<std::string>{"classify", "cluster", "pairs", "radius", "regress"}.count(name) >
          0;
      succeed((is_command          ? name
               : name == "crystal" ? "radius"
                                   : "search") +
              " --report r.json --deck '" + deck.path().string() + "'");
      EXPECT_GT(read_json("r.json")["seconds"]["search"], 0) << deck.path();
    }
  }
}

TEST_F(Decks, FlagsOverrideKeys) {
  write_npy("my points.npy", PointSet(ElementType::float32, {{0}, {3}, {4}}));
  write("deck.toml", "\xEF\xBB\xBFref = \"my points.npy\"  # Saved on Windows.\r\n\r\n"
                     "k = 1\r\nmetric = 'sqeuclidean'\r\ninclude_self = true\r\n");
  std::string const header = "query,rank,index,distance\n";
  EXPECT_EQ(succeed("search --deck deck.toml"), header + "0,0,0,0\n1,0,1,0\n2,0,2,0\n");
  EXPECT_EQ(succeed("search --deck deck.toml --include-self=false"),
            header + "0,0,1,9\n1,0,2,1\n2,0,1,1\n");
  EXPECT_EQ(succeed("search --metric euclidean --deck deck.toml -k 02"),
            header + "0,0,0,0\n0,1,1,3\n1,0,1,0\n1,1,2,1\n2,0,2,0\n2,1,1,1\n");
}

TEST_F(Decks, MistakesAreNamed) {
  for (auto const& [text, wanted] :
       {std::pair{"metrik = \"cosine\"", "no key \"metrik\""}, std::pair{"k = -3", "\"-3\""},
        std::pair{"k = 1\nk = 2", "-k"}, std::pair{"k = 1\nbatch = 1\nk = 2", "twice"},
        std::pair{"[search]\nk = 1", "[search]"}, std::pair{"out = \"a#1.npy\"", "#"},
        std::pair{"resume = perhaps", "perhaps"}, std::pair{"k = 1\nout", "\"out\""}}) {
    write("deck.toml", text);
    Outcome const outcome = run("search --ref r.npy --deck deck.toml");
    EXPECT_TRUE(failed(outcome, 2, wanted));
    EXPECT_TRUE(holds(outcome.err, "deck.toml: "));
  }
  EXPECT_TRUE(failed(run("search --deck none.toml"), 2, "none.toml"));
}

} // namespace
} // namespace kith::test
