#pragma once

#include "query/search.hpp"

namespace kith {

/// For each query of a batch, the key above which its caller wants nothing.
struct BatchThresholds {
  double const* keys = nullptr; ///< By the selection's rows; null if there are none.
  Selection selection;

  KOKKOS_INLINE_FUNCTION double operator[](std::int64_t query) const {
    return keys != nullptr ? keys[selection[query]] : HUGE_VAL;
  }
};

/// What a round tells the host. It lies on the device.
struct RoundStatus {
  std::uint32_t unproved;   ///< The length of the list of queries that must go round again.
  std::uint32_t overflowed; ///< Queries whose lists were full, or far longer than k.
  int suspect;              ///< Set if a query has a value that cannot be searched.
};

/// A batch of queries whose float64 keys are to be computed.
struct KeyTask {
  /// Widens the queries that `batch` selects into the search's workspace.
  KeyTask(Search const& search, Selection const& batch, RoundStatus* status)
      : references(search.references),
        queries(widen_rows(search.space, search.queries.points, batch, references.definition,
                           *search.workspace, &status->suspect)),
        thresholds{search.queries.thresholds, batch}, eligibility(search.eligibility),
        selves(search.queries.selves), destination(search.destination) {}

  References references;
  WideRows queries;
  BatchThresholds thresholds; ///< Its selection gives each query's number in the search.
  // These go by that number.
  Eligibility eligibility;
  Selves selves;
  Destination destination; ///< Lists or a pool.
};

/// The workspace of a team that selects neighbours for such a destination.
std::int64_t selector_bytes(Destination const& destination, int team_size);

} // namespace kith
