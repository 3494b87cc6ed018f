#include "metrics/check_values.hpp"

#include "base/transfer.hpp"
#include "metrics/inspect.hpp"

#include <algorithm>

namespace kith {
namespace {

constexpr std::int64_t slab_bytes = 1 << 20;

/// `points` are contiguous.
void check_rows(ExecutionSpace const& space, Points const& points, Definition definition, Role role,
                std::int64_t first_row, RowStatistics* statistics) {
  // Faults are numbered by row and then column; one past the last column stands for the whole row.
  std::int64_t const width = points.columns + 1;
  std::int64_t fault = 0;
  Kokkos::parallel_reduce(
      "Kith::Check::inspect_rows", range(space, points.rows),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & least) {
        Inspection const found = inspect(definition, row_of(points, i));
        if (statistics != nullptr) {
          statistics[i] = found.statistics;
        }
        if (found.fault >= 0 && i * width + found.fault < least) {
          least = i * width + found.fault;
        }
      },
      Kokkos::Min<std::int64_t>(fault));
  std::int64_t const row = fault / width;
  std::int64_t const column = fault % width;
  if (row >= points.rows) {
    return;
  }
  if (column == points.columns) {
    throw BadValue(role, first_row + row, 0,
                   visit(definition, [](auto it) { return it.row_rule; }));
  }
  double const value = visit(points.type, [&](auto element) {
    return widen(fetch(space, static_cast<decltype(element) const*>(points.data) +
                                  row * points.columns + column));
  });
  throw BadValue(role, first_row + row, column,
                 std::isnan(value)   ? "the value is NaN. Fix it, or remove the row."
                 : std::isinf(value) ? "the value is infinite. Fix it, or remove the row."
                                     : visit(definition, [](auto it) { return it.value_rule; }));
}

/// Values that a thread looks at together: enough to fill a CPU's vectors many times.
constexpr std::int64_t run_length = on_gpu ? 1 : 1024;

template <class T>
KITH_HOT_FUNCTION int count_faults(T const* values, std::int64_t count) {
  int faults = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    faults += is_finite(widen(values[i])) ? 0 : 1;
  }
  return faults;
}

template <class T>
bool are_finite(ExecutionSpace const& space, T const* values, std::int64_t count) {
  std::int64_t faults = 0;
  Kokkos::parallel_reduce(
      "Kith::Check::are_finite", range(space, divide_up(count, run_length)),
      KOKKOS_LAMBDA(std::int64_t run, std::int64_t & sum) {
        std::int64_t const left = count - run * run_length;
        sum += count_faults(values + run * run_length, left < run_length ? left : run_length);
      },
      faults);
  return faults == 0;
}

} // namespace

bool are_finite(ExecutionSpace const& space, Points const& points) {
  return visit(points.type, [&](auto element) {
    return are_finite(space, static_cast<decltype(element) const*>(points.data),
                      points.rows * points.columns);
  });
}

void check_values(ExecutionSpace const& space, Points const& points, Definition definition,
                  Role role, std::int64_t first_row, RowStatistics* statistics) {
  if (is_contiguous(points)) {
    check_rows(space, points, definition, role, first_row, statistics);
    return;
  }
  std::int64_t const step = divide_up(slab_bytes, bytes_of(points.slice(0, 1)));
  auto const slab =
      uninitialised<Vector<char>>(space, "Kith::Check::slab", bytes_of(points.slice(0, step)));
  for (std::int64_t first = 0; first < points.rows; first += step) {
    Points const part = points.slice(first, std::min(step, points.rows - first));
    check_rows(space, copy_to_device(space, part, slab.data()), definition, role, first_row + first,
               nullptr);
  }
}

} // namespace kith
