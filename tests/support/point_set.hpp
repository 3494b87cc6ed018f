#pragma once

#include <kith/element.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace kith::test {

/// Contiguous rows in host memory, with the element type chosen at run time.
class PointSet {
public:
  /// All zeros.
  PointSet(ElementType type, std::int64_t rows, std::int64_t columns);
  PointSet(ElementType type, std::initializer_list<std::initializer_list<double>> rows);

  ElementType type() const { return type_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  std::vector<std::byte> const& bytes() const { return bytes_; }

  double at(std::int64_t row, std::int64_t column) const;
  /// Stores the nearest value of type(). Integers saturate.
  void set(std::int64_t row, std::int64_t column, double value);

  /// A copy of `count` rows, from row `first` on.
  PointSet slice(std::int64_t first, std::int64_t count) const;
  PointSet converted(ElementType type) const;

  /// Sets every coordinate to `value(row, column)`, row by row.
  template <class Function>
  void fill(Function value) {
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (std::int64_t column = 0; column < columns_; ++column) {
        set(row, column, value(row, column));
      }
    }
  }

private:
  std::size_t position(std::int64_t row, std::int64_t column) const;

  ElementType type_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::vector<std::byte> bytes_;
};

} // namespace kith::test
