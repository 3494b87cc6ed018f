#include "program.hpp"

#include "io/reader.hpp"

#include <cstdlib>

namespace kith::test {
namespace {

namespace fs = std::filesystem;

PointSet load(fs::path const& path) {
  auto const reader = io::open_reader(path.string());
  PointSet points(reader->type(), reader->rows(), reader->columns());
  reader->read(0, reader->rows(), const_cast<std::byte*>(points.bytes().data()));
  return points;
}

TEST_F(Program, SearchesFashionMnistAsShipped) {
  char const* const place = std::getenv("KITH_FASHION_MNIST");
  fs::path const data =
      fs::absolute(place != nullptr ? place : "/usr/share/datasets/fashion-mnist");
  if (!fs::exists(data)) {
    GTEST_SKIP() << "install dataset-fashion-mnist, or set KITH_FASHION_MNIST to its folder";
  }
  fs::path const train = data / "train-images-idx3-ubyte.gz";
  fs::path const test = data / "t10k-images-idx3-ubyte.gz";
  char const* const inputs = std::getenv("KITH_INPUTS");
  fs::path const deck = fs::absolute(inputs != nullptr ? inputs : "inputs") / "fashion-mnist.toml";
  std::string const search = "search --deck '" + deck.string() + "' --ref '" + train.string() +
                             "' --query '" + test.string() + "'";
  succeed(search);
  succeed(search + " --out i2.npy --distances d2.npy --threads 1", 2);
  EXPECT_TRUE(read("fashion-neighbours.npy") == read("i2.npy"));
  EXPECT_TRUE(read("fashion-distances.npy") == read("d2.npy"));

  Answer const found = read_answer("i2.npy", "d2.npy", 10);
  ASSERT_EQ(found.indices.size(), 100'000);
  EXPECT_TRUE(
      same(found.slice(9995, 5), oracle::search(load(train), load(test).slice(9995, 5), 10)));

  // What an exact nearest-neighbour classifier gets: 8,497 of 10,000.
  EXPECT_EQ(succeed("classify -k 1 --ref '" + train.string() + "' --query '" + test.string() +
                    "' --labels '" + (data / "train-labels-idx1-ubyte.gz").string() +
                    "' --query-labels '" + (data / "t10k-labels-idx1-ubyte.gz").string() + "'"),
            "k=1 accuracy=84.97%\n");
}

} // namespace
} // namespace kith::test
