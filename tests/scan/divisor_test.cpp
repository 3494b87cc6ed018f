#include "metrics/divisor.hpp"
#include "support/generate.hpp"

#include <gtest/gtest.h>

#include <cfloat>

namespace kith::test {
namespace {

TEST(Divisor, GivesTheBitsOfADivision) {
  Random random(1);
  // Significands beside a power of two are the hardest to round.
  auto const significand = [&] {
    double const few = static_cast<double>(random.between(0, 3)) * DBL_EPSILON;
    return random.one_of({1 + few, 2 - DBL_EPSILON - few, 1.5 + few, 1 + random.uniform()});
  };
  for (int trial = 0; trial < 1'000'000; ++trial) {
    auto const exponent =
        static_cast<int>(random.one_of<std::int64_t>({-1022, 1023, random.between(-1022, 1023)}));
    double const divisor = std::ldexp(significand(), exponent);
    // Half of the quotients are close to the middle between two numbers.
    double const quotient = significand() / 4;
    double const value =
        trial % 2 == 0
            ? std::ldexp(-significand(), exponent - static_cast<int>(random.between(0, 890)))
            : std::fma(quotient, divisor, divisor * DBL_EPSILON / 8);
    ASSERT_EQ(value / Divisor(divisor), value / divisor) << value << " / " << divisor;
  }
}

} // namespace
} // namespace kith::test
