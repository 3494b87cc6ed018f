#pragma once

// The main() round the C++ of a page of the manual. A page's assertions hold in any build type.

#include <kith/distributed_index.hpp>
#include <kith/learn.hpp>

#include <iostream>
#include <random>

#undef NDEBUG
#include <cassert>

using Space = Kokkos::DefaultExecutionSpace;
using Rows = Kokkos::View<float**>;

void shown(Space const& space, Rows const& references, Rows const& queries);

inline Rows random_rows(unsigned count) {
  Rows const rows("rows", count, 3);
  auto const host = Kokkos::create_mirror_view(rows);
  std::mt19937 random(count);
  for (unsigned i = 0; i < 3 * count; ++i) {
    host(i / 3, i % 3) = std::uniform_real_distribution<float>()(random);
  }
  Kokkos::deep_copy(rows, host);
  return rows;
}

int main(int argc, char** argv) { // NOLINT(misc-definitions-in-headers)
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  shown(Space(), random_rows(1000), random_rows(100));
  Kokkos::finalize();
  MPI_Finalize();
}
