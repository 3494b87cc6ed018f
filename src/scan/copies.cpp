#include "scan/copies.hpp"

namespace kith {
namespace {

Vector<std::int64_t> find_copies(ExecutionSpace const& space, Points const& points,
                                 std::int64_t original) {
  std::int64_t total = 0;
  Kokkos::parallel_reduce(
      "Kith::Prepare::count_copies", range(space, points.rows),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & count) {
        count += Copies::equal(row_of(points, row), row_of(points, original)) ? 1 : 0;
      },
      total);
  auto rows = uninitialised<Vector<std::int64_t>>(space, "Kith::Prepare::copies", total);
  Kokkos::parallel_scan(
      "Kith::Prepare::list_copies", range(space, points.rows),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & count, bool last_pass) {
        if (Copies::equal(row_of(points, row), row_of(points, original))) {
          if (last_pass) {
            rows[count] = row;
          }
          ++count;
        }
      });
  return rows;
}

} // namespace

StoredCopies::StoredCopies(ExecutionSpace const& space, Points const& points,
                           std::vector<std::int64_t> const& originals) {
  for (std::int64_t const original : originals) {
    rows_.push_back(find_copies(space, points, original));
    view_.rows[view_.sets] = rows_.back().data();
    view_.sizes[view_.sets++] = static_cast<std::int64_t>(rows_.back().size());
  }
}

} // namespace kith
