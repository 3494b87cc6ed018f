#include "scan/normalisation.hpp"

#include "metrics/sum.hpp"
#include "metrics/wide_rows.hpp"
#include "scan/copies.hpp"
#include "scan/scramble.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace kith {
namespace {

constexpr std::int64_t most_samples = 127;
constexpr std::int64_t least_samples = 5;
constexpr std::size_t least_samples_to_thin = 27;
/// Wide rows are sampled more thinly, since the sample is outside the working memory.
constexpr std::int64_t sample_values = 1 << 17;
/// So are few rows, since the medians would take as long as preparing.
constexpr std::int64_t least_rows_per_sample = 16;
/// Fewer references, or a point that is rarer in the sample, cannot flood a list.
constexpr std::int64_t least_rows_for_copies = 2048;
constexpr std::int64_t least_repeats = 3;
/// The median norm is scaled to [2^2, 2^3): far from both ends of fp16.
constexpr int norm_exponent = 2;
/// Within this, no key of rows that fit a format overflows, and none underflows by enough to count.
constexpr int most_scale_exponent = 400;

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

/// The median of each third of the rows with the two others, column by column.
std::vector<double> medians_of_three(std::vector<double> const& rows, std::size_t width) {
  std::size_t const third = rows.size() / width / 3 * width;
  std::vector<double> medians(third);
  for (std::size_t i = 0; i < third; ++i) {
    double const a = rows[i];
    double const b = rows[i + third];
    medians[i] = std::max(std::min(a, b), std::min(std::max(a, b), rows[i + 2 * third]));
  }
  return medians;
}

/// Near the median of each column. Any centre is exact, and medians of three need no branch, so
/// they thin a large sample first.
std::vector<double> centre_of(std::vector<double> const& all, std::size_t width) {
  auto const is_large = [&](auto const& rows) {
    return rows.size() >= least_samples_to_thin * width;
  };
  std::vector<double> sample = is_large(all) ? medians_of_three(all, width) : all;
  while (is_large(sample)) {
    sample = medians_of_three(sample, width);
  }
  std::vector<double> centre(width);
  std::vector<double> values;
  for (std::size_t column = 0; column < width; ++column) {
    values.clear();
    for (std::size_t i = column; i < sample.size(); i += width) {
      values.push_back(sample[i]);
    }
    double const median = quantile(values, 0.5);
    centre[column] = is_finite(median) ? median : 0;
  }
  return centre;
}

} // namespace

std::vector<double> sample_rows(ExecutionSpace const& space, References const& references,
                                std::int64_t count) {
  Scramble const scramble(references.points.rows);
  std::vector<std::int64_t> rows;
  for (std::int64_t position = 0; position < count; ++position) {
    rows.push_back(scramble.row_at(position));
  }
  Workspace workspace("Kith::Prepare::sample");
  workspace.reset(space, count * WideRows::bytes(references.points.columns) + Workspace::alignment);
  Vector<std::int64_t> const list = upload(space, "Kith::Prepare::sample_rows", rows);
  WideRows const wide = widen_rows(space, references.points, {0, count, list.data()},
                                   references.definition, workspace);
  std::vector<double> values;
  values.reserve(static_cast<std::size_t>(count * round_up(references.points.columns, lanes)));
  for (Pack<double> pack : fetch(space, wide.packs, count * wide.packs_per_row)) {
    visit(references.definition, [&](auto metric) { metric.embed(pack); });
    values.insert(values.end(), std::begin(pack.value), std::end(pack.value));
  }
  return values;
}

double scale_for(double norm) {
  return std::ldexp(
      1.0, std::clamp(norm_exponent - std::ilogb(norm), -most_scale_exponent, most_scale_exponent));
}

Normalisation choose_normalisation(ExecutionSpace const& space, References const& references) {
  std::int64_t const count = std::min(
      references.points.rows, std::clamp(std::min(sample_values / references.points.columns,
                                                  references.points.rows / least_rows_per_sample),
                                         least_samples, most_samples));
  std::int64_t const columns = round_up(references.points.columns, lanes);
  auto const width = static_cast<std::size_t>(columns);
  std::vector<double> sample = sample_rows(space, references, count);

  Normalisation normalisation;
  normalisation.repeated_rows = repeated_rows(sample, count, references.points.rows);

  std::vector<double> const centre = centre_of(sample, width);

  std::vector<double> norms;
  for (std::size_t first = 0; first < sample.size(); first += width) {
    double* const row = &sample[first];
    std::transform(row, row + width, centre.begin(), row, std::minus<>());
    double const norm = length_of(Row{row, ElementType::float64, columns});
    if (norm > 0 && is_finite(norm)) {
      norms.push_back(norm);
    }
  }
  if (norms.empty()) {
    norms.push_back(1);
  }

  normalisation.scale = scale_for(quantile(norms, 0.5));
  normalisation.centre_norm =
      normalisation.scale * length_of(Row{centre.data(), ElementType::float64, columns});
  normalisation.high_norm = normalisation.scale * quantile(norms, 0.98);
  normalisation.centre = upload(space, "Kith::Prepare::centre", centre);
  return normalisation;
}

} // namespace kith
