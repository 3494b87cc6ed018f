// Owns MPI and Kokkos, as a simulation does, and asks Kith for its particles' neighbours.

#include <kith/distributed_index.hpp>

#include <cstdio>

namespace {

/// Each rank has a slab of a periodic cubic lattice, in which every particle has six neighbours at
/// distance 1 and the seventh further away. Returns how many particles get another answer.
int wrong_particles(MPI_Comm comm) {
  constexpr int side = 8;
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);

  Kokkos::DefaultExecutionSpace const space;
  Kokkos::View<double* [3]> const positions("positions", side * side * side);
  Kokkos::parallel_for(
      "place", positions.extent(0), KOKKOS_LAMBDA(int i) {
        int const layer = i / (side * side) + rank * side;
        positions(i, 0) = i % side;
        positions(i, 1) = i / side % side;
        positions(i, 2) = layer;
      });

  kith::Options options;
  options.box = {side, side, 1.0 * side * ranks};
  kith::DistributedIndex const index(comm, space, positions, options);
  auto const distances = index.search(space, 7).distances;
  int wrong = 0;
  Kokkos::parallel_reduce(
      "check", positions.extent(0),
      KOKKOS_LAMBDA(int i, int& sum) {
        sum += distances(i, 0) == 1 && distances(i, 5) == 1 && distances(i, 6) > 1.4 ? 0 : 1;
      },
      wrong);
  return wrong;
}

} // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  int const wrong = wrong_particles(MPI_COMM_WORLD);
  std::printf("%d particles have wrong neighbours\n", wrong);
  Kokkos::finalize();
  MPI_Finalize();
  return wrong == 0 ? 0 : 1;
}
