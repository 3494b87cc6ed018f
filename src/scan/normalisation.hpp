#pragma once

#include "scan/copies.hpp"
#include "scan/scramble.hpp"

namespace kith {

/// The centre and the scale of each subset of the references, as kernels see them.
struct Centres {
  double* data = nullptr;
  std::int64_t width = 0; ///< The columns, in whole packs.

  /// Of one subset: its centre in float64, the same in float32, and its scale.
  KOKKOS_INLINE_FUNCTION std::int64_t doubles() const { return width / 2 * 3 + 2; }

  template <class Real>
  KOKKOS_INLINE_FUNCTION Pack<Real>* centre(std::int64_t subset) const {
    return reinterpret_cast<Pack<Real>*>(data + subset * doubles() +
                                         (std::is_same_v<Real, float> ? width : 0));
  }
  KOKKOS_INLINE_FUNCTION double& scale(std::int64_t subset) const {
    return data[(subset + 1) * doubles() - 1];
  }
};

/// The centre and scale that points are given before they are rounded. Any choice is correct; a
/// good one leaves few candidates.
struct Normalisation {
  /// Takes medians of a sample, so that outliers have no say.
  Normalisation(ExecutionSpace const& space, References const& references);

  /// Gives each subset a centre and a scale of its own, from the first rows of its first tile.
  Vector<double> for_subsets(ExecutionSpace const& space, References const& references,
                             Scramble const& rows, Vector<std::int64_t> const& starts) const;

  std::vector<double> values; ///< As in Centres, so they start with the centre.
  Vector<double> on_device;
  Centres centres;
  double scale = 1;       ///< A power of two.
  double centre_norm = 0; ///< Scaled.
  double high_norm = 0;   ///< Scaled: nearly all references are closer to the centre than this.
  double usual_norm = 0;  ///< As Pilot::norm and Pilot::peak.
  double usual_peak = 0;
  /// Whether float32 holds every reference, centre and scale exactly.
  bool narrow = false;
  /// Of rows that the sample holds several times, and that are likely to have very many.
  StoredCopies copies;
};

/// The first `count` rows in scrambled order: embedded, in whole packs, and on the host.
std::vector<double> sample_rows(ExecutionSpace const& space, References const& references,
                                std::int64_t count);

} // namespace kith
