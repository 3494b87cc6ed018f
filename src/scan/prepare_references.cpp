#include "scan/encode.hpp"
#include "scan/prepare.hpp"
#include "scan/prepare_direct.hpp"

#include <algorithm>

namespace kith {
namespace {

/// The upper bound of an inner product widens with the largest norm, so rows far beyond the usual
/// ones are treated as out of range.
constexpr double product_norm_range = 32;

/// `Plain` is for metrics that take coordinates as they are.
template <class Codec, bool Plain>
struct EncodeReferences {
  References references;
  Copies copies;
  Codec codec;
  Scramble scramble;
  Bounds bounds;
  Pack<double> const* centre;
  std::int64_t dimension;
  double norm_limit;

  /// Finds the least and the greatest of the norms, where a row out of range counts as -1.
  KOKKOS_FUNCTION void operator()(Subgroup const& subgroup, std::int64_t position,
                                  Kokkos::MinMaxScalar<double>& norms) const {
    double const norm = encode(*this, subgroup, position);
    norms.min_val = norm < norms.min_val ? norm : norms.min_val;
    norms.max_val = norm > norms.max_val ? norm : norms.max_val;
  }
};

template <class Codec, bool Plain>
KITH_HOT_FUNCTION double encode(EncodeReferences<Codec, Plain> const& work,
                                Subgroup const& subgroup, std::int64_t position) {
  Bounds const& bounds = work.bounds;
  Encoder<Codec> encoder(subgroup, work.codec, position, work.dimension);
  std::int64_t const index = work.scramble.row_at(position);
  Row const row = row_of(work.references.points, index);
  if (position >= work.scramble.size() || work.copies.hold(work.references.points, row)) {
    encoder.clear();
    encoder.end_reference(-bounds.out_of_range_bias());
    return 0;
  }
  prefetch(row_of(work.references.points, work.scramble.row_at(position + rows_ahead)));
  RowStatistics const statistics = Plain ? RowStatistics{} : work.references.statistics[index];
  Pack<double> const* const centre = work.centre;
  double const scale = bounds.scale;
  Squares const squares = encoder.write([&](auto const& take) {
    subgroup.for_each_pack<Plain>(row, [&](std::int64_t first, Pack<double> pack) {
      if constexpr (!Plain) {
        dispatch(bounds.definition, [&](auto metric) {
          if constexpr (decltype(metric)::form == Form::squares) {
            transform_pack<decltype(metric)>(pack, row.size - first, statistics);
            metric.embed(pack);
          }
        });
      }
      take(first, centred(pack, centre[first / lanes], scale));
    });
  });
  // A row with no direction is a unit vector along an axis of its own: at key 1 from every query.
  double const own_axis = statistics.norm == 0 ? bounds.scale * bounds.scale : 0;
  Rounding const rounding = bounds.rounding(squares.rounded + own_axis, squares.residual);
  if (rounding.norm <= work.norm_limit && is_finite(rounding.residual)) {
    encoder.end_reference(bounds.bias(rounding));
    return rounding.norm;
  }
  encoder.clear();
  encoder.end_reference(bounds.out_of_range_bias());
  return -1;
}

/// Returns the least and the greatest norm.
Kokkos::MinMaxScalar<double> encode_references(ExecutionSpace const& space,
                                               References const& references,
                                               PreparedReferences const& prepared) {
  Bounds const& bounds = prepared.bounds;
  double const norm_limit =
      bounds.form == Form::product
          ? std::min(bounds.limit, product_norm_range * prepared.normalisation.high_norm)
          : bounds.limit;
  Kokkos::MinMaxScalar<double> norms{};
  auto const run = [&](auto codec, auto plain) {
    using Work = EncodeReferences<decltype(codec), decltype(plain)::value>;
    BySubgroups<Work, Kokkos::MinMaxScalar<double>> const kernel(
        {references, prepared.copies.view(), codec, prepared.scramble, bounds,
         prepared.normalisation.centre_packs(), prepared.dimension, norm_limit},
        round_up(prepared.scramble.size(), tile_rows), prepared.dimension);
    Kokkos::parallel_reduce("Kith::Prepare::references", kernel.policy(space), kernel,
                            Kokkos::MinMax<double>(norms));
  };
  with_codec(prepared.format, prepared.codes.data(), prepared.dimension, Role::reference,
             [&](auto codec) {
               references.statistics == nullptr ? run(codec, std::true_type())
                                                : run(codec, std::false_type());
             });
  return norms;
}

} // namespace

PreparedReferences::PreparedReferences(ExecutionSpace const& space, References const& references,
                                       Format const& wanted)
    : PreparedReferences(space, references, wanted, choose_normalisation(space, references),
                         Scramble(references.points.rows)) {}

PreparedReferences::PreparedReferences(ExecutionSpace const& space, References const& references,
                                       Format const& wanted, Normalisation its_normalisation,
                                       Scramble const& rows)
    : format(wanted),
      dimension(references.points.columns +
                visit(references.definition, [](auto metric) { return metric.added_dimensions; })),
      normalisation(std::move(its_normalisation)),
      copies(space, references.points, normalisation.repeated_rows), scramble(rows),
      bounds(references.definition, references.parameters, format, dimension),
      codes(uninitialised<Vector<char>>(space, "Kith::Prepare::codes",
                                        bytes(rows.size(), dimension, format))) {
  bounds.scale = normalisation.scale;
  bounds.centre_norm = normalisation.centre_norm;
  if (references.parameters.box != nullptr) {
    std::vector<float> scaled;
    for (double const side :
         fetch(space, reinterpret_cast<double const*>(references.parameters.box), dimension)) {
      scaled.push_back(side > 0 ? static_cast<float>(side * normalisation.scale) : HUGE_VALF);
      bounds.box_sum += side * normalisation.scale;
    }
    sides = upload(space, "Kith::Prepare::sides", scaled);
    bounds.sides = sides.data();
  }
  if (format.encoding == Encoding::direct) {
    all_fit = !encode_direct_references(space, references, *this);
  } else {
    auto const norms = encode_references(space, references, *this);
    bounds.largest_norm = std::max(norms.max_val, 0.0);
    all_fit = norms.min_val >= 0;
  }
  all_fit = all_fit && copies.view().sets == 0;
}

} // namespace kith
