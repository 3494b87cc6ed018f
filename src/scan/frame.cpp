#include "scan/frame.hpp"

#include "core/wide_rows.hpp"
#include "metrics/sum.hpp"
#include "scan/scramble.hpp"

#include <algorithm>
#include <vector>

namespace kith {
namespace {

constexpr std::int64_t most_samples = 127;
/// The median norm is scaled to [2^2, 2^3): far from both ends of fp16.
constexpr int norm_exponent = 2;
/// Within this, no key of rows that fit a format overflows, and none underflows by enough to count.
constexpr int most_scale_exponent = 400;

template <class T>
using HostVector = Kokkos::View<T*, Kokkos::HostSpace>;

/// Rows of `width` values, on the host.
std::vector<double> sample_rows(ExecutionSpace const& space, References const& references,
                                std::int64_t count, std::size_t width) {
  Scramble const scramble(references.points.rows);
  std::vector<std::int64_t> rows;
  for (std::int64_t position = 0; position < count; ++position) {
    rows.push_back(scramble.row_at(position));
  }
  Workspace workspace("Kith::Prepare::sample");
  workspace.reset(space, count * (WideRows::bytes(references.points.columns) + 8) +
                             2 * Workspace::alignment);
  Vector<std::int64_t> const list(workspace.take<std::int64_t>(count), rows.size());
  Kokkos::deep_copy(space, list, HostVector<std::int64_t>(rows.data(), rows.size()));
  WideRows const wide =
      widen_rows(space, references.points, {0, count, list.data()}, references.metric, workspace);
  std::vector<double> values(rows.size() * width);
  Kokkos::deep_copy(space, HostVector<double>(values.data(), values.size()),
                    Vector<double const>(wide.row(0).data, values.size()));
  space.fence();
  return values;
}

double quantile(std::vector<double>& values, double fraction) {
  auto const place =
      values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

} // namespace

Frame choose_frame(ExecutionSpace const& space, References const& references) {
  std::int64_t const count = std::min(most_samples, references.points.rows);
  std::int64_t const columns = round_up(references.points.columns, lanes);
  auto const width = static_cast<std::size_t>(columns);
  std::vector<double> sample = sample_rows(space, references, count, width);

  std::vector<double> centre(width);
  std::vector<double> values;
  for (std::size_t column = 0; column < width; ++column) {
    values.clear();
    for (std::size_t i = column; i < sample.size(); i += width) {
      values.push_back(sample[i]);
    }
    centre[column] = quantile(values, 0.5);
  }

  std::vector<double> norms;
  for (std::size_t first = 0; first < sample.size(); first += width) {
    double* const row = &sample[first];
    std::transform(row, row + width, centre.begin(), row, std::minus<>());
    double const norm = length_of(Row<double>{row, columns});
    if (norm > 0 && is_finite(norm)) {
      norms.push_back(norm);
    }
  }
  if (norms.empty()) {
    norms.push_back(1);
  }

  Frame frame;
  frame.scale = std::ldexp(1.0, std::clamp(norm_exponent - std::ilogb(quantile(norms, 0.5)),
                                           -most_scale_exponent, most_scale_exponent));
  frame.centre_norm = frame.scale * length_of(Row<double>{centre.data(), columns});
  frame.high_norm = frame.scale * quantile(norms, 0.98);
  frame.centre = uninitialised<Vector<double>>(space, "Kith::Prepare::centre", width);
  Kokkos::deep_copy(space, frame.centre, HostVector<double>(centre.data(), width));
  space.fence();
  return frame;
}

} // namespace kith
