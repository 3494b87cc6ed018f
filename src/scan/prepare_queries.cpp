#include "scan/encode.hpp"
#include "scan/prepare.hpp"

namespace kith {
namespace {

template <class Codec>
struct EncodeQueries {
  WideRows queries;
  BatchThresholds thresholds;
  Codec codec;
  Bounds bounds;
  Pack<double> const* centre;
  std::int64_t dimension;
  QueryTerms* terms;
  CandidateLists lists;

  KOKKOS_FUNCTION void operator()(std::int64_t query) const { encode(*this, query); }
};

/// Centres and scales a query like the references. Returns whether the bounds hold for it.
template <class Codec>
KOKKOS_FUNCTION bool encode_for_distance(EncodeQueries<Codec> const& job, std::int64_t query,
                                         Encoder<Codec>& encoder, QueryTerms& terms) {
  job.queries.row(query).for_each_pack([&](std::int64_t first, Pack<double> pack) {
    Pack<double> const centre = job.centre[first / lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      pack.value[lane] = (pack.value[lane] - centre.value[lane]) * job.bounds.scale;
    }
    encoder.put(first, pack);
  });
  terms.rounding = job.bounds.rounding(encoder.squares.total(), encoder.residual_squares.total());
  return terms.rounding.norm <= job.bounds.limit && job.queries.length(query) > 0;
}

/// Scales a query to the standard norm. Returns whether the bounds hold for it.
template <class Codec>
KOKKOS_FUNCTION bool encode_for_product(EncodeQueries<Codec> const& job, std::int64_t query,
                                        Encoder<Codec>& encoder, QueryTerms& terms) {
  double const length = length_of(job.queries.row(query));
  double const scale = Bounds::query_norm / length;
  ProductSum with_centre;
  job.queries.row(query).for_each_pack([&](std::int64_t first, Pack<double> pack) {
    Pack<double> const centre = job.centre[first / lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      pack.value[lane] *= scale;
      with_centre.add(lane, pack.value[lane], centre.value[lane] * job.bounds.scale);
    }
    encoder.put(first, pack);
  });
  terms.gain = job.bounds.scale * scale;
  terms.shift = with_centre.total();
  return length >= 0x1p-400 && length <= 0x1p400 && job.bounds.centre_norm <= 0x1p100;
}

template <class Codec>
KITH_HOT_FUNCTION void encode(EncodeQueries<Codec> const& job, std::int64_t query) {
  Encoder encoder(job.codec, query, job.dimension);
  bool fits = false;
  if (query < job.queries.count) {
    QueryTerms terms{};
    fits = job.bounds.product ? encode_for_product(job, query, encoder, terms)
                              : encode_for_distance(job, query, encoder, terms);
    job.terms[query] = terms;
    job.lists.counts[query] = 0;
    job.lists.cuts[query] = fits ? job.bounds.cut(terms, job.thresholds[query]) : HUGE_VALF;
  }
  if (!fits) {
    encoder.clear();
  }
  encoder.end_query();
}

} // namespace

PreparedQueries prepare_queries(ExecutionSpace const& space, PreparedReferences const& references,
                                WideRows const& queries, BatchThresholds const& thresholds,
                                CandidateLists const& lists, Workspace& workspace) {
  std::int64_t const rows = round_up(queries.count, PreparedQueries::padding);
  auto* const codes =
      workspace.take<char>(rows * references.format.row_bytes(references.dimension));
  auto* const terms = workspace.take<QueryTerms>(queries.count);
  auto const* const centre = reinterpret_cast<Pack<double> const*>(references.frame.centre.data());
  with_codec(references.format, codes, references.dimension, block_rows, [&](auto codec) {
    Kokkos::parallel_for("Kith::Prepare::queries", range(space, rows),
                         EncodeQueries<decltype(codec)>{queries, thresholds, codec,
                                                        references.bounds, centre,
                                                        references.dimension, terms, lists});
  });
  return {codes, terms, queries.count};
}

} // namespace kith
