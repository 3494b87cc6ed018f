#include "support/point_set.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace kith::test {
namespace {

/// A 16-bit float with so many bits of fraction.
double decoded(int bits, int fraction_bits) {
  int const most_exponent = 0x7fff >> fraction_bits;
  int const exponent = (bits >> fraction_bits) & most_exponent;
  int const one = 1 << fraction_bits;
  int const fraction = bits % one;
  double magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  if (exponent < most_exponent) {
    magnitude = std::ldexp(exponent == 0 ? 2 * fraction : one + fraction,
                           exponent - most_exponent / 2 - fraction_bits);
  }
  return bits >= 0x8000 ? -magnitude : magnitude;
}

double decoded(Half half) {
  return decoded(half.bits, 10);
}

double decoded(BFloat16 value) {
  return decoded(value.bits, 7);
}

template <class T>
double decoded(T element) {
  return static_cast<double>(element);
}

Half nearest_half(double value) {
  int bits = std::isnan(value) ? 0x7e00 : 0x7c00;
  if (std::abs(value) < 65520) {
    // The count of last places holds the hidden bit, so a carry moves into the exponent.
    int const exponent = std::max(std::ilogb(value), -14);
    auto const places = static_cast<int>(std::rint(std::ldexp(std::abs(value), 10 - exponent)));
    bits = (exponent + 14) * 1024 + places;
  }
  return {static_cast<std::uint16_t>(std::signbit(value) ? bits + 0x8000 : bits)};
}

template <class T>
T nearest(double value) {
  if constexpr (std::is_same_v<T, Half>) {
    return nearest_half(value);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    std::uint32_t bits = 0;
    auto const single = static_cast<float>(value);
    std::memcpy(&bits, &single, sizeof bits);
    return {static_cast<std::uint16_t>((bits + 0x8000) >> 16)};
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::clamp<double>(std::rint(value), std::numeric_limits<T>::min(),
                                             std::numeric_limits<T>::max()));
  } else {
    return static_cast<T>(value);
  }
}

} // namespace

PointSet::PointSet(ElementType type, std::int64_t rows, std::int64_t columns)
    : type_(type), rows_(rows), columns_(columns), bytes_(position(rows, 0)) {}

PointSet::PointSet(ElementType type, std::initializer_list<std::initializer_list<double>> rows)
    : PointSet(type, std::int64_t(rows.size()), std::int64_t(rows.begin()->size())) {
  fill([&](std::int64_t row, std::int64_t column) { return rows.begin()[row].begin()[column]; });
}

std::size_t PointSet::position(std::int64_t row, std::int64_t column) const {
  return static_cast<std::size_t>(row * columns_ + column) * size_of(type_);
}

double PointSet::at(std::int64_t row, std::int64_t column) const {
  return visit(type_, [&](auto element) {
    std::memcpy(&element, &bytes_[position(row, column)], sizeof element);
    return decoded(element);
  });
}

void PointSet::set(std::int64_t row, std::int64_t column, double value) {
  visit(type_, [&](auto element) {
    element = nearest<decltype(element)>(value);
    std::memcpy(&bytes_[position(row, column)], &element, sizeof element);
  });
}

PointSet PointSet::slice(std::int64_t first, std::int64_t count) const {
  PointSet part(type_, count, columns_);
  std::copy_n(bytes_.data() + position(first, 0), part.bytes_.size(), part.bytes_.data());
  return part;
}

PointSet PointSet::converted(ElementType type) const {
  PointSet copy(type, rows_, columns_);
  copy.fill([&](std::int64_t row, std::int64_t column) { return at(row, column); });
  return copy;
}

} // namespace kith::test
