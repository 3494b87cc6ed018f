#pragma once

#include "base/partition.hpp"
#include "support/generate.hpp"
#include "support/oracle.hpp"
#include "support/views.hpp"

#include <kith/distributed_index.hpp>

#include <string>

// Every rank generates all the data from one seed, and brings a part of it. These tests use EXPECT
// and never ASSERT, since a rank that left early would keep the others waiting.
namespace kith::test {

inline int my_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int ranks() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

inline bool is_last() {
  return my_rank() == ranks() - 1;
}

inline Range even_slice(PointSet const& all) {
  return Partition({0, all.rows()}, ranks())[my_rank()];
}

/// Slices of any sizes, often with empty ones, or with everything on one rank.
inline Range random_slice(PointSet const& all, Random& random) {
  std::vector<std::int64_t> cuts{0, all.rows()};
  for (int rank = 1; rank < ranks(); ++rank) {
    cuts.push_back(std::clamp<std::int64_t>(random.between(-all.rows() / 3, all.rows() * 4 / 3), 0,
                                            all.rows()));
  }
  std::sort(cuts.begin(), cuts.end());
  auto const at = static_cast<std::size_t>(my_rank());
  return {cuts[at], cuts[at + 1] - cuts[at]};
}

inline Points part(PointSet const& all, Range rows) {
  return points_of(all).slice(rows.first, rows.count);
}

inline Points even_part(PointSet const& all) {
  return part(all, even_slice(all));
}

/// The message of the Error that `call` throws.
template <class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (Error const& error) {
    return error.what();
  }
  return "no error";
}

inline ::testing::AssertionResult holds(std::string const& text, std::string const& wanted) {
  return ::testing::AssertionResult(text.find(wanted) != std::string::npos) << text;
}

} // namespace kith::test
