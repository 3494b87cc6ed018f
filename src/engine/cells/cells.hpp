#pragma once

#include "base/views.hpp"
#include "engine/cells/lattice.hpp"

#include <kith/request.hpp>

namespace kith {

/// Packs a reference's index and a shift into one number, whose order is that of the index and then
/// of the shift. As a Neighbour's index it passes through every merge and message unchanged.
struct ImageCode {
  std::int64_t first_index = 0;
  int bits = 0; ///< For each of the three numbers of a shift.

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t most_shift() const { return (1 << (bits - 1)) - 1; }
  KOKKOS_FORCEINLINE_FUNCTION bool holds(std::int32_t shift) const {
    return shift >= -most_shift() && shift <= most_shift();
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t pack(std::int64_t index, Shift const& shift) const {
    std::int64_t code = index - first_index;
    for (int i = 0; i < 3; ++i) {
      code = (code << bits) + (shift[i] + most_shift());
    }
    return code;
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t index_of(std::int64_t code) const {
    return first_index + (code >> (3 * bits));
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t shift_of(std::int64_t code, int i) const {
    return static_cast<std::int32_t>(code >> ((2 - i) * bits) & ((1 << bits) - 1)) - most_shift();
  }
};

/// The periodic cells of an index: one for all points, or one for each group.
class Cells {
public:
  /// As kernels see them.
  struct View {
    Lattice const* lattices;
    bool by_group;
    bool only_nearest; ///< Whether a reference counts only by its nearest image.
    ImageCode code;

    KOKKOS_FORCEINLINE_FUNCTION Lattice const& of(std::int64_t const* groups,
                                                  std::int64_t row) const {
      return lattices[by_group ? groups[row] : 0];
    }
  };

  /// Whether the options give a cell, or ask for all images in a box.
  static bool are_in(Options const& options);
  /// The options for searching the wrapped points, which lie in open space.
  static Options opened(Options options);

  /// Throws if the options do not go together. `indices` are those of each rank's references.
  Cells(ExecutionSpace const& space, Options const& options, std::int64_t dimension,
        std::vector<Range> const& indices);

  View const& view() const { return view_; }
  /// Whether references have images without end, so that k has no limit.
  bool are_endless() const { return endless_; }

  /// Throws if a group has no cell, or a radius reaches too many images.
  void check(ExecutionSpace const& space, Request const& request,
             Restriction const& restriction) const;

  /// The codes of these references, unshifted. The array is never null.
  Vector<std::int64_t> codes_of(ExecutionSpace const& space, Range indices) const;
  /// Turns the codes in a result into indices and shifts, and waits for it.
  void unpack(ExecutionSpace const& space, Result& result) const;

private:
  std::vector<Lattice> lattices_;
  Vector<Lattice> on_device_;
  View view_{};
  bool squared_;
  bool endless_ = false;
};

} // namespace kith
