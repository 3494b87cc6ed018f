#pragma once

#include "core/kokkos_compat.hpp"

#include <numeric>

namespace kith {

/// The order in which references are prepared and scanned. Steps of the golden ratio spread every
/// prefix evenly over the rows, so a prefix is a fair sample even of a sorted file.
class Scramble {
public:
  /// Positions, padding included, are 32-bit.
  static constexpr std::int64_t most_rows = 0xffffff00;

  Scramble() = default;
  explicit Scramble(std::int64_t rows)
      : rows_(static_cast<std::uint64_t>(rows)),
        step_(static_cast<std::uint64_t>(static_cast<double>(rows) * 0.6180339887498949)) {
    while (std::gcd(step_, rows_) > 1) {
      ++step_;
    }
  }

  KOKKOS_INLINE_FUNCTION std::int64_t row_at(std::int64_t position) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(position) * step_ % rows_);
  }

private:
  std::uint64_t rows_ = 1;
  std::uint64_t step_ = 0;
};

} // namespace kith
