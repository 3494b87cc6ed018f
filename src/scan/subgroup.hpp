#pragma once

#include "base/arithmetic.hpp"
#include "base/row.hpp"

namespace kith {

/// The adjacent threads of a GPU that work on one row, taking its packs in turn. On the host it is
/// one thread. All of a subgroup make each call together.
class Subgroup {
public:
  KOKKOS_FORCEINLINE_FUNCTION Subgroup(int rank, int size) : rank_(rank), size_(size) {}

  /// A power of two.
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return on_gpu ? size_ : 1; }
  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return on_gpu ? rank_ : 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool owns(std::int64_t pack) const {
    return (pack & (size() - 1)) == rank();
  }

  /// As Row::for_each_pack, for the packs that this lane owns.
  template <bool Fast, class Real, class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pack(Row const& row, Function const& function) const {
    row.for_each_pack<Fast, Real>(function, rank(), size());
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T sum(T value) const {
    KITH_NO_UNROLL
    for (int gap = 1; gap < size(); gap *= 2) {
      value += from_partner(value, gap, size_);
    }
    return value;
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T largest(T value) const {
    KITH_NO_UNROLL
    for (int gap = 1; gap < size(); gap *= 2) {
      value = std::fmax(value, from_partner(value, gap, size_));
    }
    return value;
  }

private:
  int rank_;
  int size_;
};

template <class Work>
struct BySubgroups {
  Work work;
  int size_bits;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    int const size = 1 << size_bits;
    work(Subgroup(static_cast<int>(thread) & (size - 1), size),
         on_gpu ? thread >> size_bits : thread);
  }
};

/// Launches `work(subgroup, row)` for each row.
template <class Work>
void for_each_row(char const* label, ExecutionSpace const& space, std::int64_t rows,
                  std::int64_t columns, Work const& work) {
  // A lane gets a few packs, unless the rows are too few to fill a GPU.
  std::int64_t const packs_each = rows < 1 << 13 ? 1 : 4;
  int bits = 0;
  while (on_gpu && bits < 5 && (packs_each * lanes << bits) < columns) {
    ++bits;
  }
  using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>,
                                     Kokkos::LaunchBounds<128, 7>>;
  Kokkos::parallel_for(label, light(Policy(space, 0, rows << bits)), BySubgroups<Work>{work, bits});
}

} // namespace kith
