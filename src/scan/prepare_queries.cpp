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
  QueryStarts starts;

  KOKKOS_FUNCTION void operator()(Subgroup const& subgroup, std::int64_t query) const {
    encode(*this, subgroup, query);
  }
};

/// Centres and scales a query like the references.
template <class Codec>
KOKKOS_FUNCTION QueryTerms encode_for_squares(EncodeQueries<Codec> const& work,
                                              Subgroup const& subgroup, std::int64_t query,
                                              Encoder<Codec>& encoder) {
  Bounds const& bounds = work.bounds;
  // An embedding changes only the first pack.
  Pack<double> head = work.queries[query][0];
  dispatch(bounds.definition, [&](auto metric) { metric.embed(head); });
  Squares const squares = encoder.write([&](auto const& take) {
    if (subgroup.owns(0)) {
      take(0, centred(head, work.centre[0], bounds.scale));
    }
    for (std::int64_t i = subgroup.owns(0) ? subgroup.size() : subgroup.rank();
         i < work.queries.packs_per_row; i += subgroup.size()) {
      take(i * lanes, centred(work.queries[query][i], work.centre[i], bounds.scale));
    }
  });
  QueryTerms terms{};
  terms.rounding = bounds.rounding(squares.rounded, squares.residual);
  terms.rounding.residual += bounds.scale * bounds.embedding_error;
  terms.fits = terms.rounding.norm <= bounds.limit && !work.queries.lacks_direction(query);
  return terms;
}

/// Scales a query to the standard norm. If its residual is then more than the biases allow for,
/// it must be scaled further, by `shrink`.
template <class Codec>
KOKKOS_FUNCTION QueryTerms encode_for_product(EncodeQueries<Codec> const& work,
                                              Subgroup const& subgroup, std::int64_t query,
                                              Encoder<Codec>& encoder, double& shrink) {
  Bounds const& bounds = work.bounds;
  ProductSum sum;
  for (std::int64_t i = subgroup.rank(); i < work.queries.packs_per_row; i += subgroup.size()) {
    KITH_LANES
    for (int lane = 0; lane < lanes; ++lane) {
      sum.add(lane, work.queries[query][i].value[lane], work.queries[query][i].value[lane]);
    }
  }
  double const length = ::sqrt(subgroup.sum(sum.total()));
  double const scale = Bounds::query_norm / length;
  auto const packs = [&](auto const& take) {
    for (std::int64_t i = subgroup.rank(); i < work.queries.packs_per_row; i += subgroup.size()) {
      take(i * lanes, centred(work.queries[query][i], {}, scale));
    }
  };
  Squares const squares = encoder.write(packs);
  if (!bounds.bounds_above) {
    // The margin covers the rounding of the shrunk scale.
    double const residual = ::sqrt(squares.residual) + 0x1p-20 * Bounds::query_norm;
    shrink = ::fmin(1.0, bounds.epsilon * Bounds::query_norm / residual);
  }
  ProductSum with_centre;
  packs([&](std::int64_t first, Pack<double> const& pack) {
    for (int lane = 0; lane < lanes; ++lane) {
      with_centre.add(lane, pack.value[lane],
                      work.centre[first / lanes].value[lane] * bounds.scale);
    }
  });
  QueryTerms terms{};
  terms.gain = bounds.scale * scale * shrink;
  terms.shift = subgroup.sum(with_centre.total()) * shrink;
  terms.fits = length >= 0x1p-400 && length <= 0x1p400 && bounds.centre_norm <= 0x1p100;
  return terms;
}

template <class Codec>
KITH_HOT_FUNCTION void encode(EncodeQueries<Codec> const& work, Subgroup const& subgroup,
                              std::int64_t query) {
  Encoder<Codec> encoder(subgroup, work.codec, query, work.dimension);
  QueryTerms terms{};
  double shrink = 1;
  if (query < work.queries.count) {
    terms = work.bounds.form == Form::product
                ? encode_for_product(work, subgroup, query, encoder, shrink)
                : encode_for_squares(work, subgroup, query, encoder);
    if (subgroup.rank() == 0) {
      work.starts.template open<false>(work.bounds, query, terms);
    }
  }
  if (!terms.fits) {
    encoder.clear();
  }
  encoder.end_query(shrink);
}

} // namespace

PreparedQueries prepare_queries(ExecutionSpace const& space, PreparedReferences const& references,
                                WideRows const& queries, BatchThresholds const& thresholds,
                                CandidateLists const& lists, Workspace& workspace) {
  Format const& format = references.format;
  std::int64_t const rows = round_up(queries.count, PreparedQueries::padding);
  auto* const codes =
      workspace.take<char>(rows * format.row_bytes(references.dimension, Role::query));
  auto* const terms = workspace.take<QueryTerms>(queries.count);
  QueryStarts const starts{terms, thresholds, lists};
  if (format.encoding == Encoding::direct) {
    encode_direct_queries(space, queries, references, codes, starts);
  } else {
    with_codec(format, codes, references.dimension, Role::query, [&](auto codec) {
      BySubgroups<EncodeQueries<decltype(codec)>> const kernel(
          {queries, codec, references.bounds, references.normalisation.centre_packs(),
           references.dimension, starts},
          rows, references.dimension);
      Kokkos::parallel_for("Kith::Prepare::queries", kernel.policy(space), kernel);
    });
  }
  return {codes, terms, queries.count};
}

} // namespace kith
