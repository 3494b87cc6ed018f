#include "scan/normalisation.hpp"

#include "base/upload.hpp"
#include "metrics/sum.hpp"
#include "scan/subgroup.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace kith {
namespace {

constexpr std::int64_t most_samples = 127;
constexpr std::int64_t least_samples = 5;
/// Wide rows are sampled more thinly, since the sample is outside the working memory.
constexpr std::int64_t sample_values = 1 << 17;
/// So are few rows, since the medians would take as long as preparing.
constexpr std::int64_t least_rows_per_sample = 16;
/// Fewer references, or a point that is rarer in the sample, cannot flood a list.
constexpr std::int64_t least_rows_for_copies = 2048;
constexpr std::size_t peak_samples = 15;
constexpr std::int64_t least_repeats = 3;
/// The median norm is scaled to [2^2, 2^3): far from both ends of fp16.
constexpr int norm_exponent = 2;
/// Within this, no key of rows that fit a format overflows, and none underflows by enough to count.
constexpr int most_scale_exponent = 400;
constexpr int most_narrow_scale_exponent = 60;

std::vector<std::int64_t> repeated_rows(std::vector<double> const& sample, std::int64_t count,
                                        std::int64_t rows) {
  if (rows < least_rows_for_copies) {
    return {};
  }
  auto const width = static_cast<std::int64_t>(sample.size()) / count;
  auto const before = [&](std::int64_t a, std::int64_t b) {
    return std::lexicographical_compare(
        sample.begin() + a * width, sample.begin() + (a + 1) * width, sample.begin() + b * width,
        sample.begin() + (b + 1) * width);
  };
  std::vector<std::int64_t> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), before);
  std::vector<std::int64_t> repeated;
  for (auto first = order.begin(); first != order.end() && repeated.size() < Copies::most_sets;) {
    auto const last = std::upper_bound(first, order.end(), *first, before);
    if (last - first >= least_repeats) {
      repeated.push_back(Scramble(rows).row_at(*first));
    }
    first = last;
  }
  return repeated;
}

double quantile(std::vector<double>& values, double fraction) {
  auto const place =
      values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

KOKKOS_FORCEINLINE_FUNCTION double median(double a, double b, double c) {
  double const low = a < b ? a : b;
  double const high = a < b ? b : a;
  double const capped = high < c ? high : c;
  return low < capped ? capped : low;
}

/// Near the median of each column, and one of its values. Medians of three need no branch.
std::vector<double> centre_of(std::vector<double> rows, std::size_t width) {
  while (rows.size() >= 3 * width) {
    std::size_t const third = rows.size() / width / 3 * width;
    for (std::size_t i = 0; i < third; ++i) {
      rows[i] = median(rows[i], rows[i + third], rows[i + 2 * third]);
    }
    rows.resize(third);
  }
  rows.resize(width);
  return rows;
}

/// The scale for points that are typically this far from the centre.
KOKKOS_INLINE_FUNCTION double scale_for(double norm, int most_exponent) {
  int const exponent = norm_exponent - ::ilogb(norm);
  return ::ldexp(1.0, exponent < -most_exponent  ? -most_exponent
                      : exponent > most_exponent ? most_exponent
                                                 : exponent);
}

/// A subgroup takes one subset.
struct NormaliseSubset {
  References references;
  Scramble rows;
  Vector<std::int64_t> starts;
  Centres centres;
  double usual_scale;
  int most_exponent;

  /// The median of three medians of three, and so on, of a power of three of rows.
  template <int Count>
  KOKKOS_FUNCTION Pack<double> middle(std::int64_t position, std::int64_t first) const {
    if constexpr (Count == 1) {
      return references.embedded(rows.row_at(position), first);
    } else {
      Pack<double> thirds[3];
      KITH_NO_UNROLL
      for (int i = 0; i < 3; ++i) {
        thirds[i] = middle<Count / 3>(position + i * (Count / 3), first);
      }
      for (int lane = 0; lane < lanes; ++lane) {
        thirds[0].value[lane] =
            median(thirds[0].value[lane], thirds[1].value[lane], thirds[2].value[lane]);
      }
      return thirds[0];
    }
  }

  KOKKOS_FUNCTION void operator()(Subgroup const& subgroup, std::int64_t subset) const {
    constexpr int sampled = 27;
    if (subset >= static_cast<std::int64_t>(starts.size())) {
      return;
    }
    double squares[3] = {};
    for (std::int64_t pack = subgroup.rank(); pack * lanes < centres.width;
         pack += subgroup.size()) {
      Pack<double> const centre = middle<sampled>(starts[subset], pack * lanes);
      centres.centre<double>(subset)[pack] = centre;
      centres.centre<float>(subset)[pack] = convert<float>(centre.value);
      KITH_NO_UNROLL
      for (int i = 0; i < 3; ++i) {
        Pack<double> const row = middle<1>(starts[subset] + sampled + i, pack * lanes);
        for (int lane = 0; lane < lanes; ++lane) {
          double const gap = row.value[lane] - centre.value[lane];
          squares[i] += gap * gap;
        }
      }
    }
    double const norm = ::sqrt(
        median(subgroup.sum(squares[0]), subgroup.sum(squares[1]), subgroup.sum(squares[2])));
    if (subgroup.rank() == 0) {
      centres.scale(subset) =
          norm > 0 && is_finite(norm) ? scale_for(norm, most_exponent) : usual_scale;
    }
  }
};

} // namespace

std::vector<double> sample_rows(ExecutionSpace const& space, References const& references,
                                std::int64_t count) {
  Scramble const scramble(references.points.rows);
  std::int64_t const packs = divide_up(references.points.columns, lanes);
  auto const sample =
      uninitialised<Vector<Pack<double>>>(space, "Kith::Prepare::sample", count * packs);
  Kokkos::parallel_for(
      "Kith::Prepare::sample", range(space, count * packs), KOKKOS_LAMBDA(std::int64_t i) {
        sample[i] = references.embedded(scramble.row_at(i / packs), i % packs * lanes);
        for (double& value : sample[i].value) {
          value = is_finite(value) ? value : 0.0;
        }
      });
  return fetch(space, sample.data()->value, count * packs * lanes);
}

Normalisation::Normalisation(ExecutionSpace const& space, References const& references) {
  Points const& points = references.points;
  std::int64_t const count = std::min(
      points.rows,
      std::clamp(std::min(sample_values / points.columns, points.rows / least_rows_per_sample),
                 least_samples, most_samples));
  centres.width = round_up(points.columns, lanes);
  auto const width = static_cast<std::size_t>(centres.width);
  std::vector<double> sample = sample_rows(space, references, count);
  copies = StoredCopies(space, points, repeated_rows(sample, count, points.rows));
  values = centre_of(sample, width);

  std::vector<double> norms;
  std::vector<double> peaks;
  for (std::size_t first = 0; first < sample.size(); first += width) {
    double* const row = &sample[first];
    std::transform(row, row + width, values.begin(), row, std::minus<>());
    double const norm = length_of(Row{row, ElementType::float64, centres.width});
    if (norm > 0 && is_finite(norm)) {
      norms.push_back(norm);
      if (peaks.size() < peak_samples) {
        auto const [least, most] = std::minmax_element(row, row + width);
        peaks.push_back(std::max(-*least, *most));
      }
    }
  }
  if (norms.empty()) {
    norms = peaks = {1};
  }
  usual_norm = quantile(norms, 0.5);
  usual_peak = quantile(peaks, 0.5);
  scale = scale_for(usual_norm, most_scale_exponent);
  centre_norm = scale * length_of(Row{values.data(), ElementType::float64, centres.width});
  high_norm = scale * quantile(norms, 0.98);
  narrow = points.type != ElementType::float64 && references.statistics == nullptr &&
           scale == scale_for(usual_norm, most_narrow_scale_exponent);

  std::vector<float> const rounded(values.begin(), narrow ? values.end() : values.begin());
  values.resize(static_cast<std::size_t>(centres.doubles()), scale);
  std::copy_n(reinterpret_cast<char const*>(rounded.data()), rounded.size() * sizeof(float),
              reinterpret_cast<char*>(&values[width]));
  on_device = uninitialised<Vector<double>>(space, "Kith::Prepare::centre", values.size());
  centres.data = on_device.data();
  upload_bytes(space, values.data(), centres.data,
               centres.doubles() * std::int64_t{sizeof(double)});
}

Vector<double> Normalisation::for_subsets(ExecutionSpace const& space, References const& references,
                                          Scramble const& rows,
                                          Vector<std::int64_t> const& starts) const {
  auto const count = static_cast<std::int64_t>(starts.size());
  auto storage =
      uninitialised<Vector<double>>(space, "Kith::Prepare::centres", count * centres.doubles());
  using Kernel = BySubgroups<NormaliseSubset>;
  Kernel const kernel({references,
                       rows,
                       starts,
                       {storage.data(), centres.width},
                       scale,
                       narrow ? most_narrow_scale_exponent : most_scale_exponent},
                      round_up(count, Kernel::team_lanes), centres.width);
  Kokkos::parallel_for("Kith::Prepare::centres", kernel.policy(space), kernel);
  return storage;
}

} // namespace kith
