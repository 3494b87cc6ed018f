#include "files.hpp"

#include "io/writer.hpp"

namespace kith::io::test {
namespace {

using NoHdf5 = Files;

TEST_F(NoHdf5, SaysSo) {
  EXPECT_TRUE(fails([&] { open_writer(path("a.h5"), Content::indices, {1, 1}); }, {"no HDF5"}));
  EXPECT_EQ(listing(), Texts{});
  EXPECT_TRUE(refused(save("a.h5", "\x89HDF") + ":/train", {"no HDF5"}));
}

} // namespace
} // namespace kith::io::test
