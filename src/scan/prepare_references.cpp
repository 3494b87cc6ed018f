#include "scan/encode.hpp"
#include "scan/prepare.hpp"

#include <algorithm>

namespace kith {
namespace {

/// The upper bound of an inner product widens with the largest norm, so rows far beyond the usual
/// ones are treated as wild.
constexpr double product_norm_range = 32;

template <class T, class Codec>
struct EncodeReferences {
  References references;
  Codec codec;
  Scramble scramble;
  Bounds bounds;
  Pack<double> const* centre;
  double norm_limit;

  /// Finds the least and the greatest of the norms, where a wild row counts as -1.
  KOKKOS_FUNCTION void operator()(std::int64_t position,
                                  Kokkos::MinMaxScalar<double>& norms) const {
    double const norm = encode(*this, position);
    norms.min_val = ::fmin(norms.min_val, norm);
    norms.max_val = ::fmax(norms.max_val, norm);
  }
};

template <class T, class Codec>
KITH_HOT_FUNCTION double encode(EncodeReferences<T, Codec> const& job, std::int64_t position) {
  Bounds const& bounds = job.bounds;
  Encoder encoder(job.codec, position, job.references.points.columns);
  if (position >= job.references.points.rows) {
    encoder.clear();
    encoder.end_reference(-bounds.wild_bias());
    return 0;
  }
  std::int64_t const row = job.scramble.row_at(position);
  double const length = job.references.length(row);
  bool const divide = length != 1 && length != 0;
  row_of<T>(job.references.points, row).for_each_pack([&](std::int64_t first, Pack<double> pack) {
    if (divide) {
      for (double& value : pack.value) {
        value /= length;
      }
    }
    Pack<double> const centre = job.centre[first / lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      pack.value[lane] = (pack.value[lane] - centre.value[lane]) * bounds.scale;
    }
    encoder.put(first, pack);
  });
  // A row with no direction is a unit vector along an axis of its own: at key 1 from every query.
  double const own_axis = length == 0 ? bounds.scale * bounds.scale : 0;
  Rounding const rounding =
      bounds.rounding(encoder.squares.total() + own_axis, encoder.residual_squares.total());
  if (rounding.norm <= job.norm_limit && is_finite(rounding.residual)) {
    encoder.end_reference(bounds.bias(rounding));
    return rounding.norm;
  }
  encoder.clear();
  encoder.end_reference(bounds.wild_bias());
  return -1;
}

} // namespace

PreparedReferences::PreparedReferences(ExecutionSpace const& space, References const& references,
                                       Format const& wanted)
    : format(wanted), dimension(references.points.columns), frame(choose_frame(space, references)),
      scramble(references.points.rows), bounds(references.metric, format, dimension),
      codes(uninitialised<Vector<char>>(space, "Kith::Prepare::codes",
                                        bytes(references.points.rows, dimension, format))) {
  bounds.scale = frame.scale;
  bounds.centre_norm = frame.centre_norm;
  double const norm_limit =
      bounds.product ? std::min(bounds.limit, product_norm_range * frame.high_norm) : bounds.limit;
  auto const* const centre = reinterpret_cast<Pack<double> const*>(frame.centre.data());
  Kokkos::MinMaxScalar<double> norms{};
  with_codec(format, codes.data(), dimension, tile_rows, [&](auto const codec) {
    visit(references.points.type, [&](auto element) {
      using Job = EncodeReferences<decltype(element), std::decay_t<decltype(codec)>>;
      Kokkos::parallel_reduce("Kith::Prepare::references",
                              range(space, round_up(references.points.rows, tile_rows)),
                              Job{references, codec, scramble, bounds, centre, norm_limit},
                              Kokkos::MinMax<double>(norms));
    });
  });
  bounds.largest_norm = std::max(norms.max_val, 0.0);
  has_wild_rows = norms.min_val < 0;
}

} // namespace kith
