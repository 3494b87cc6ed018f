#pragma once

#include "metrics/several_keys.hpp"
#include "query/search.hpp"

namespace kith {

/// For each query of a batch, the key above which its caller wants nothing.
struct BatchThresholds {
  double const* keys = nullptr; ///< By the selection's rows; null if there are none.
  Selection selection;

  KOKKOS_INLINE_FUNCTION double operator[](std::int64_t query) const {
    return keys != nullptr ? keys[selection[query]] : HUGE_VAL;
  }
  /// Whether it only fills up a band of a work list.
  KOKKOS_INLINE_FUNCTION bool is_gap(std::int64_t query) const { return selection[query] < 0; }
};

/// What a round tells the host. It lies on the device.
struct RoundStatus {
  std::uint32_t unproved;   ///< The length of the list of queries that must go round again.
  std::uint32_t overflowed; ///< Queries whose lists were full, or far longer than k.
  int suspect;              ///< Set if a query has a value that cannot be searched.
};

/// From here on, eight threads of a GPU take a key sooner than one does.
inline constexpr std::int64_t least_shared_columns = 48;

/// A batch of queries whose float64 keys are to be computed.
struct KeyTask {
  /// Of the queries that `batch` selects.
  KeyTask(Search const& search, Selection const& batch, WideRows const& rows, bool all_eligible)
      : references(search.references), queries(rows), thresholds{search.queries.thresholds, batch},
        eligibility(search.eligibility), selves(search.queries.selves),
        destination(search.destination), screens(search.eligibility.restricts() && !all_eligible),
        interleaves(!screens && interleaves_keys(references)),
        is_product(form_of(references.definition) == Form::product) {}

  References references;
  WideRows queries;
  BatchThresholds thresholds; ///< Its selection gives each query's number in the search.
  // These go by that number.
  Eligibility eligibility;
  Selves selves;
  Destination destination; ///< Lists or a pool.
  bool screens;            ///< Whether a query may meet references that it may not have.
  bool interleaves;
  bool is_product;
};

/// The workspace of a team that selects neighbours for such a destination.
std::int64_t selector_bytes(Destination const& destination, int team_size);

} // namespace kith
