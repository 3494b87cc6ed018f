#include "core/check_values.hpp"

#include "core/arithmetic.hpp"
#include "core/transfer.hpp"
#include "metrics/metrics.hpp"

#include <algorithm>

namespace kith {
namespace {

constexpr std::int64_t slab_bytes = 1 << 20;

/// `points` are contiguous.
template <class T>
void check_rows(ExecutionSpace const& space, Points const& points, bool normalised, Role role,
                std::int64_t first_row) {
  // Faults are numbered by row and then column; one past the last column stands for the length.
  std::int64_t const width = points.columns + 1;
  std::int64_t fault = 0;
  Kokkos::parallel_reduce(
      "Kith::Check::find_bad_value", range(space, points.rows),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & least) {
        Row<T> const row = row_of<T>(points, i);
        std::int64_t column = 0;
        while (column < row.size && is_finite(widen(row.data[column]))) {
          ++column;
        }
        bool const bad = column < row.size || (normalised && !is_usable_length(length_of(row)));
        least = bad && i * width + column < least ? i * width + column : least;
      },
      Kokkos::Min<std::int64_t>(fault));
  std::int64_t const row = fault / width;
  std::int64_t const column = fault % width;
  if (row >= points.rows) {
    return;
  }
  if (column == points.columns) {
    throw BadValue(role, first_row + row, 0,
                   "the length of this row is outside the range of float64. Rescale the data.");
  }
  double const value = widen(fetch(space, row_of<T>(points, row).data + column));
  throw BadValue(role, first_row + row, column,
                 std::string(std::isnan(value) ? "the value is NaN" : "the value is infinite") +
                     ". Fix it, or remove the row.");
}

} // namespace

void check_values(ExecutionSpace const& space, Points const& points, Metric metric, Role role,
                  std::int64_t first_row) {
  if (is_contiguous(points)) {
    visit(points.type, [&](auto element) {
      check_rows<decltype(element)>(space, points, is_normalised(metric), role, first_row);
    });
    return;
  }
  std::int64_t const step = divide_up(slab_bytes, bytes_of(points.slice(0, 1)));
  auto const slab =
      uninitialised<Vector<char>>(space, "Kith::Check::slab", bytes_of(points.slice(0, step)));
  for (std::int64_t first = 0; first < points.rows; first += step) {
    Points const part = points.slice(first, std::min(step, points.rows - first));
    check_values(space, copy_to_device(space, part, slab.data()), metric, role, first_row + first);
  }
}

} // namespace kith
