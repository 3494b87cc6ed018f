#include "scan/encode.hpp"
#include "scan/prepare.hpp"
#include "scan/prepare_direct.hpp"

namespace kith {
namespace {

template <class Codec>
struct EncodeQueries {
  WideRows queries;
  Codec codec;
  Bounds bounds;
  Pack<double> const* centre;
  std::int64_t dimension;
  QueryTerms* terms;

  KOKKOS_FUNCTION void operator()(std::int64_t query) const { encode(*this, query); }
};

/// Centres and scales a query like the references.
template <class Codec>
KOKKOS_FUNCTION QueryTerms encode_for_squares(EncodeQueries<Codec> const& job, std::int64_t query,
                                              Encoder<Codec>& encoder) {
  Bounds const& bounds = job.bounds;
  // An embedding changes only the first pack.
  Pack<double> head = job.queries[query][0];
  dispatch(bounds.definition, [&](auto metric) { metric.embed(head); });
  encoder.put(0, centred(head, job.centre[0], bounds.scale));
  KITH_UNROLL_LOADS
  for (std::int64_t i = 1; i < job.queries.packs_per_row; ++i) {
    encoder.put(i * lanes, centred(job.queries[query][i], job.centre[i], bounds.scale));
  }
  QueryTerms terms{};
  terms.rounding = bounds.rounding(encoder.squares.total(), encoder.residual_squares.total());
  terms.rounding.residual += bounds.scale * bounds.embedding_error;
  terms.fits = terms.rounding.norm <= bounds.limit && !job.queries.lacks_direction(query);
  return terms;
}

/// Scales a query to the standard norm.
template <class Codec>
KOKKOS_FUNCTION QueryTerms encode_for_product(EncodeQueries<Codec> const& job, std::int64_t query,
                                              Encoder<Codec>& encoder) {
  double const length = length_of(job.queries.row(query));
  double const scale = Bounds::query_norm / length;
  ProductSum with_centre;
  for (std::int64_t i = 0; i < job.queries.packs_per_row; ++i) {
    Pack<double> const pack = centred(job.queries[query][i], {}, scale);
    Pack<double> const centre = job.centre[i];
    for (int lane = 0; lane < lanes; ++lane) {
      with_centre.add(lane, pack.value[lane], centre.value[lane] * job.bounds.scale);
    }
    encoder.put(i * lanes, pack);
  }
  QueryTerms terms{};
  terms.gain = job.bounds.scale * scale;
  terms.shift = with_centre.total();
  terms.fits = length >= 0x1p-400 && length <= 0x1p400 && job.bounds.centre_norm <= 0x1p100;
  return terms;
}

template <class Codec>
KITH_HOT_FUNCTION void encode(EncodeQueries<Codec> const& job, std::int64_t query) {
  Encoder encoder(job.codec, query, job.dimension);
  QueryTerms terms{};
  if (query < job.queries.count) {
    terms = job.bounds.form == Form::product ? encode_for_product(job, query, encoder)
                                             : encode_for_squares(job, query, encoder);
    job.terms[query] = terms;
  }
  if (!terms.fits) {
    encoder.clear();
  }
  encoder.end_query();
}

void open_lists(ExecutionSpace const& space, Bounds const& bounds, PreparedQueries const& queries,
                BatchThresholds const& thresholds, CandidateLists const& lists) {
  Kokkos::parallel_for(
      "Kith::Prepare::open_lists", range(space, queries.count), KOKKOS_LAMBDA(std::int64_t query) {
        QueryTerms const terms = queries.terms[query];
        lists.counts[query] = 0;
        lists.cuts[query] = terms.fits ? bounds.cut(terms, thresholds[query]) : HUGE_VALF;
      });
}

} // namespace

PreparedQueries prepare_queries(ExecutionSpace const& space, PreparedReferences const& references,
                                WideRows const& queries, BatchThresholds const& thresholds,
                                CandidateLists const& lists, Workspace& workspace) {
  Format const& format = references.format;
  std::int64_t const rows = round_up(queries.count, PreparedQueries::padding);
  auto* const codes = workspace.take<char>(rows * format.row_bytes(references.dimension));
  auto* const terms = workspace.take<QueryTerms>(queries.count);
  if (format.encoding == Encoding::direct) {
    encode_direct_queries(space, queries, references, codes, terms);
  } else {
    with_codec(format, codes, references.dimension, block_rows, [&](auto codec) {
      Kokkos::parallel_for("Kith::Prepare::queries", range(space, rows),
                           EncodeQueries<decltype(codec)>{queries, codec, references.bounds,
                                                          references.frame.centre_packs(),
                                                          references.dimension, terms});
    });
  }
  PreparedQueries const prepared{codes, terms, queries.count};
  open_lists(space, references.bounds, prepared, thresholds, lists);
  return prepared;
}

} // namespace kith
