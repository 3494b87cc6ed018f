#pragma once

#include "base/kokkos_compat.hpp"

#include <numeric>

namespace kith {

/// The order in which references are prepared and scanned. Steps of the golden ratio spread every
/// prefix evenly over the rows, so a prefix is a fair sample even of a sorted file.
class Scramble {
public:
  /// Positions, padding included, are 32-bit.
  static constexpr std::int64_t most_rows = 0xffffff00;

  Scramble() = default;
  /// Of the first `rows`, or of that many in a list on the device.
  explicit Scramble(std::int64_t rows, std::uint32_t const* list = nullptr)
      : list_(list), rows_(static_cast<std::uint64_t>(rows)),
        step_(static_cast<std::uint64_t>(static_cast<double>(rows) * 0.6180339887498949)) {
    while (std::gcd(step_, rows_) > 1) {
      ++step_;
    }
  }

  KOKKOS_INLINE_FUNCTION std::int64_t size() const { return static_cast<std::int64_t>(rows_); }

  KOKKOS_INLINE_FUNCTION std::int64_t row_at(std::int64_t position) const {
    std::uint64_t const place = static_cast<std::uint64_t>(position) * step_ % rows_;
    return static_cast<std::int64_t>(list_ != nullptr ? list_[place] : place);
  }

private:
  std::uint32_t const* list_ = nullptr;
  std::uint64_t rows_ = 1;
  std::uint64_t step_ = 0;
};

} // namespace kith
