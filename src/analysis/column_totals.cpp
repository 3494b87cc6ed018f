#include "analysis/column_totals.hpp"

#include "base/row.hpp"
#include "base/transfer.hpp"
#include "base/workspace.hpp"
#include "metrics/check_values.hpp"

#include <algorithm>
#include <array>

namespace kith {
namespace {

// A sum is an integer number of 2^-1074, the unit of float64, in digits of 32 bits. Each digit has
// a 64-bit slot, so carries can wait for 2^31 additions.
constexpr int digit_count = 68;
constexpr int unit_exponent = -1074;
constexpr std::int64_t digit_mask = 0xffffffff;
constexpr std::int64_t slab_rows = 1 << 30;
constexpr std::int64_t staging_bytes = 16 << 20;
constexpr std::int64_t rows_per_thread = 1024;

KOKKOS_INLINE_FUNCTION void add_exactly(std::int64_t* digits, double value) {
  auto const bits = same_bits<std::uint64_t>(value);
  auto const exponent = static_cast<unsigned>(bits >> 52U) & 0x7ffU;
  std::uint64_t const significand = (bits & ((1ULL << 52U) - 1)) | (exponent > 0 ? 1ULL << 52U : 0);
  unsigned const place = exponent > 0 ? exponent - 1 : 0;
  std::int64_t const sign = value < 0 ? -1 : 1;
  auto const upper = static_cast<std::int64_t>(significand >> (32 - place % 32));
  digits[place / 32] += sign * static_cast<std::uint32_t>(significand << (place % 32));
  digits[place / 32 + 1] += sign * (upper & digit_mask);
  digits[place / 32 + 2] += sign * (upper >> 32);
}

/// Leaves every digit in [0, 2^32) but the last, which takes the sign.
void carry(std::int64_t* digits) {
  for (int i = 0; i + 1 < digit_count; ++i) {
    digits[i + 1] += digits[i] >> 32;
    digits[i] &= digit_mask;
  }
}

double round_sum(std::int64_t const* exact) {
  std::array<std::int64_t, digit_count> digits{};
  std::copy_n(exact, digit_count, digits.begin());
  carry(digits.data());
  bool const negative = digits.back() < 0;
  if (negative) {
    std::transform(digits.begin(), digits.end(), digits.begin(), std::negate<>());
    carry(digits.data());
  }
  // The leading 64 bits, with a last bit that remembers any others, round as the whole would.
  std::uint64_t leading = 0;
  int dropped = 0;
  for (int place = 32 * digit_count - 1; place >= 0; --place) {
    auto const bit = static_cast<std::uint64_t>(digits.data()[place / 32] >> (place % 32)) & 1U;
    bool const full = leading >> 63U != 0;
    leading = (full ? leading : leading << 1U) | bit;
    dropped += full ? 1 : 0;
  }
  double const magnitude = std::ldexp(static_cast<double>(leading), dropped + unit_exponent);
  return negative ? -magnitude : magnitude;
}

void reduce_columns(ExecutionSpace const& space, Points const& points, double* minimum,
                    double* maximum, std::int64_t* digits) {
  std::int64_t const blocks = divide_up(points.rows, rows_per_thread);
  Kokkos::parallel_for(
      "Kith::Summary::reduce_columns", range(space, blocks * points.columns),
      KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const column = i % points.columns;
        std::int64_t const first = i / points.columns * rows_per_thread;
        std::int64_t sum[digit_count] = {};
        double least = HUGE_VAL;
        double most = -HUGE_VAL;
        for (std::int64_t row = first; row < first + rows_per_thread && row < points.rows; ++row) {
          // Adding zero turns -0 into 0, so that the extremes do not depend on the order.
          double const value = coordinate_of(points, row, column) + 0.0;
          least = value < least ? value : least;
          most = value > most ? value : most;
          add_exactly(sum, value);
        }
        Kokkos::atomic_fetch_min(minimum + column, least);
        Kokkos::atomic_fetch_max(maximum + column, most);
        for (int digit = 0; digit < digit_count; ++digit) {
          if (sum[digit] != 0) {
            Kokkos::atomic_add(digits + column * digit_count + digit, sum[digit]);
          }
        }
      });
}

} // namespace

ColumnTotals::ColumnTotals(std::int64_t columns)
    : minimum(static_cast<std::size_t>(columns), HUGE_VAL),
      maximum(static_cast<std::size_t>(columns), -HUGE_VAL),
      digits(static_cast<std::size_t>(columns * digit_count)) {}

void ColumnTotals::add(ExecutionSpace const& space, Points const& points, std::int64_t first_row) {
  if (bytes_of(points) == 0) {
    return;
  }
  std::int64_t const step =
      points.on_device ? slab_rows : divide_up(staging_bytes, bytes_of(points.slice(0, 1)));
  Workspace staging("Kith::Summary::staging");
  for (std::int64_t first = 0; first < points.rows; first += step) {
    Points const slab =
        stage(space, points.slice(first, std::min(step, points.rows - first)), staging);
    check_values(space, slab, definition_of(Metric::euclidean), Role::reference, first_row + first);
    auto const least = upload(space, "Kith::Summary::minimum", minimum);
    auto const most = upload(space, "Kith::Summary::maximum", maximum);
    auto const sums = upload(space, "Kith::Summary::digits", digits);
    reduce_columns(space, slab, least.data(), most.data(), sums.data());
    minimum = fetch(space, least.data(), slab.columns);
    maximum = fetch(space, most.data(), slab.columns);
    digits = fetch(space, sums.data(), slab.columns * digit_count);
    for (std::size_t i = 0; i < digits.size(); i += digit_count) {
      carry(&digits[i]);
    }
    count += slab.rows;
  }
}

Summary ColumnTotals::summary() const {
  Summary summary{count, minimum, maximum, {}};
  for (std::size_t i = 0; i < digits.size(); i += digit_count) {
    summary.sum.push_back(round_sum(&digits[i]));
  }
  return summary;
}

} // namespace kith
