#pragma once

#include "base/half.hpp"

namespace kith {

/// Divides many values by one positive normal number that is not much smaller than any of them. A
/// GPU's own division has a branch, which keeps it from working on several at once.
///
/// The first correction leaves the quotient within a unit in its last place. By Markstein's theorem
/// the second then rounds it correctly, since the reciprocal is. Only a quotient below 2⁻⁹⁰⁰ can
/// differ, or the sign of a zero, and neither changes the square of a difference.
class Divisor {
public:
  KOKKOS_FUNCTION explicit Divisor(double divisor)
      : scale_(::ldexp(1.0, -::ilogb(divisor))), scaled_(divisor * scale_), inverse_(1 / scaled_) {}

  KOKKOS_FORCEINLINE_FUNCTION friend double operator/(double value, Divisor const& by) {
    double const dividend = value * by.scale_;
    double quotient = dividend * by.inverse_;
    quotient = ::fma(::fma(-quotient, by.scaled_, dividend), by.inverse_, quotient);
    return ::fma(::fma(-quotient, by.scaled_, dividend), by.inverse_, quotient);
  }

private:
  double scale_; ///< A power of two that brings the divisor into [1, 2).
  double scaled_;
  double inverse_;
};

} // namespace kith
