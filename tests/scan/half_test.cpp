#include "base/half.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace kith {
namespace {

constexpr int infinity_bits = 0x7c00;

double value_of(int bits) {
  return widen(Half{static_cast<std::uint16_t>(bits)});
}

TEST(Half, WidensEveryValueExactly) {
  for (int bits = 0; bits < infinity_bits; ++bits) {
    int const exponent = bits / 1024;
    double const expected =
        exponent == 0 ? std::ldexp(bits, -24) : std::ldexp(1024 + bits % 1024, exponent - 25);
    ASSERT_EQ(value_of(bits), expected);
    ASSERT_EQ(value_of(bits + 0x8000), -expected);
  }
  EXPECT_EQ(value_of(infinity_bits), HUGE_VAL);
  EXPECT_TRUE(std::isnan(value_of(infinity_bits + 1)));
}

TEST(Half, RoundsToNearestAndTiesToEven) {
  for (int bits = 0; bits + 1 < infinity_bits; ++bits) {
    auto const middle = static_cast<float>((value_of(bits) + value_of(bits + 1)) / 2);
    ASSERT_EQ(to_half(std::nextafter(middle, 0.0F)).bits, bits);
    ASSERT_EQ(to_half(middle).bits, bits + bits % 2);
    ASSERT_EQ(to_half(-std::nextafter(middle, HUGE_VALF)).bits, 0x8000 + bits + 1);
  }
  EXPECT_EQ(to_half(65520).bits, infinity_bits);
  EXPECT_EQ(to_half(1e30F).bits, infinity_bits);
}

} // namespace
} // namespace kith
