#include "distributed/gpu_aware.hpp"

#include <gtest/gtest.h>

namespace kith::test {
namespace {

TEST(GpuAwareMpi, IsChosenOnlyWhereItCannotAbort) {
  Gpu const first{"first", {1}};
  Gpu const second{"second", {2}};
  std::vector const both{first.identity, second.identity};

  EXPECT_TRUE(can_send_gpu_memory({true, false, {second, first}, both}));
  EXPECT_FALSE(can_send_gpu_memory({false, false, {first, second}, both}));
  EXPECT_FALSE(can_send_gpu_memory({true, true, {first, second}, both}));
  // As under --gpus-per-task=1, with two ranks on the node or one, and with ranks that share a GPU.
  EXPECT_FALSE(can_send_gpu_memory({true, false, {first}, both}));
  EXPECT_TRUE(can_send_gpu_memory({true, false, {first}, {first.identity}}));
  EXPECT_TRUE(can_send_gpu_memory({true, false, {first}, {first.identity, first.identity}}));
}

} // namespace
} // namespace kith::test
