#pragma once

#include "features/ranking.hpp"

#include <cstring>

namespace kith::test {

/// It adds the rows that it reads to `*read`, if that is given.
inline RowSource source_of(PointSet const& set, std::int64_t* read = nullptr) {
  return {set.type(), set.rows(), set.columns(),
          [&set, read](std::int64_t first, std::int64_t count, void* out) {
            PointSet const part = set.slice(first, count);
            std::memcpy(out, part.bytes().data(), part.bytes().size());
            if (read != nullptr) {
              *read += count;
            }
          }};
}

/// Of a result with double distances.
inline Rows rows_of(Result const& result) {
  auto const* const nearest = std::get_if<Neighbours<double>>(&result);
  return nearest != nullptr ? rows_of(*nearest)
                            : rows_of(std::get<NeighboursWithin<double>>(result));
}

} // namespace kith::test
