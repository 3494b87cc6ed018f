#pragma once

#include "metrics/references.hpp"

namespace kith {

/// The centre and scale that points are given before they are rounded. Any choice is correct; a
/// good one leaves few candidates.
struct Normalisation {
  Vector<double> centre;  ///< In whole packs.
  double scale = 1;       ///< A power of two.
  double centre_norm = 0; ///< Scaled.
  double high_norm = 0;   ///< Scaled: nearly all references are closer to the centre than this.
  /// Rows that the sample holds several times, and so are likely to have very many copies.
  std::vector<std::int64_t> repeated_rows;

  Pack<double> const* centre_packs() const {
    return reinterpret_cast<Pack<double> const*>(centre.data());
  }
};

/// The first `count` rows in scrambled order: embedded, in whole packs, and on the host.
std::vector<double> sample_rows(ExecutionSpace const& space, References const& references,
                                std::int64_t count);

/// The scale for points that are typically this far from the centre.
double scale_for(double norm);

/// Takes medians of a sample, so that outliers have no say.
Normalisation choose_normalisation(ExecutionSpace const& space, References const& references);

} // namespace kith
