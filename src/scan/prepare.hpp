#pragma once

#include "filters/bounds.hpp"
#include "scan/copies.hpp"
#include "scan/key_task.hpp"
#include "scan/normalisation.hpp"
#include "scan/scramble.hpp"

namespace kith {

/// The references, centred, scaled, rounded and scrambled for one filter.
struct PreparedReferences {
  PreparedReferences(ExecutionSpace const& space, References const& references,
                     Format const& wanted);
  /// Of the rows of a scramble, in a given normalisation.
  PreparedReferences(ExecutionSpace const& space, References const& references,
                     Format const& wanted, Normalisation its_normalisation, Scramble const& rows);

  static std::int64_t bytes(std::int64_t rows, std::int64_t dimension, Format const& format) {
    return round_up(rows, tile_rows) * format.row_bytes(dimension, Role::reference) +
           std::int64_t{cpu::line_bytes} * cpu::strip_rows;
  }

  Format format;
  std::int64_t dimension; ///< Of the embedded points.
  Normalisation normalisation;
  StoredCopies copies; ///< These are prepared like padding.
  Scramble scramble;
  Bounds bounds;
  Vector<char> codes;
  Vector<float> sides; ///< What bounds.sides points to.
  /// Whether every row was seen to fit the format. A row with a NaN or an infinity does not.
  bool all_fit = false;
};

struct PreparedQueries {
  void const* codes = nullptr;
  QueryTerms const* terms = nullptr;
  std::int64_t count = 0;

  /// Workspace for one query. A batch is padded to a multiple of `padding` queries.
  static std::int64_t bytes(std::int64_t dimension, Format const& format) {
    return format.row_bytes(dimension, Role::query) + std::int64_t{sizeof(QueryTerms)};
  }
  static constexpr std::int64_t padding = (on_gpu ? 2 : 3) * std::int64_t{block_rows};
};

/// What preparing a query sets, besides its codes.
struct QueryStarts {
  QueryTerms* terms;
  BatchThresholds thresholds;
  CandidateLists lists;

  template <bool MayBeDirect>
  KOKKOS_FORCEINLINE_FUNCTION void open(Bounds const& bounds, std::int64_t query,
                                        QueryTerms const& own) const {
    terms[query] = own;
    lists.counts[query] = 0;
    lists.score_thresholds[query] =
        own.fits ? bounds.score_threshold<MayBeDirect>(own, thresholds[query]) : HUGE_VALF;
  }
};

/// Prepares queries as the references were, empties their lists and sets their first score
/// thresholds. A query that does not fit the format gets an infinite score threshold, which leaves
/// it to a later round.
PreparedQueries prepare_queries(ExecutionSpace const& space, PreparedReferences const& references,
                                WideRows const& queries, BatchThresholds const& thresholds,
                                CandidateLists const& lists, Workspace& workspace);

} // namespace kith
