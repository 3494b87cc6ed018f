#include "check.hpp"

#include "base/views.hpp"

#include <kith/index.hpp>

#include <algorithm>
#include <set>
#include <vector>

namespace kith::benchmark {
namespace {

/// The distance of one query from any reference; for inner products, its negative.
struct Distance {
  DevicePoints references;
  DevicePoints queries;
  Metric metric;
  std::int64_t query;

  KOKKOS_INLINE_FUNCTION double operator()(std::int64_t reference) const {
    std::int64_t const d = references.columns;
    double squares = 0;
    double qq = 0;
    double rr = 0;
    double qr = 0;
    for (std::int64_t column = 0; column < d; ++column) {
      double const q = queries.load(query * d + column);
      double const r = references.load(reference * d + column);
      squares += (q - r) * (q - r);
      qq += q * q;
      rr += r * r;
      qr += q * r;
    }
    switch (metric) {
    case Metric::cosine:
      return qq * rr == 0 ? 1 : 1 - qr / sqrt(qq * rr);
    case Metric::inner_product:
      return -qr;
    default:
      return metric == Metric::euclidean ? sqrt(squares) : squares;
    }
  }
};

std::int64_t count_nearer(Distance const& distance, double limit) {
  std::int64_t count = 0;
  Kokkos::parallel_reduce(
      "Kith::Benchmark::count_nearer", Range(0, distance.references.rows),
      KOKKOS_LAMBDA(std::int64_t reference, std::int64_t & nearer) {
        nearer += distance(reference) < limit ? 1 : 0;
      },
      count);
  return count;
}

struct Entry {
  std::int64_t index;
  double reported;
  double actual; ///< NaN if the index is out of range.
};

std::vector<Entry> entries_of(Distance const& distance, Neighbours<float> const& found) {
  Kokkos::View<Entry*, MemorySpace> const entries("Kith::Benchmark::entries",
                                                  found.indices.extent(1));
  Kokkos::parallel_for(
      "Kith::Benchmark::recompute", Range(0, static_cast<std::int64_t>(entries.size())),
      KOKKOS_LAMBDA(std::int64_t rank) {
        std::int64_t const index = found.indices(distance.query, rank);
        double const reported = found.distances(distance.query, rank);
        entries(rank) = {index, distance.metric == Metric::inner_product ? -reported : reported,
                         index >= 0 && index < distance.references.rows ? distance(index) : NAN};
      });
  auto const host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, entries);
  return {host.data(), host.data() + host.size()};
}

bool is_right(Distance const& distance, Neighbours<float> const& found) {
  // A cosine distance is a difference from 1, so its error does not shrink with it.
  double const floor = distance.metric == Metric::cosine ? 1e-14 : 0;
  auto const just_below = [&](double value) { return value - 1e-11 * std::abs(value) - floor; };
  std::vector<Entry> const entries = entries_of(distance, found);
  double const limit = just_below(entries.back().actual);
  std::set<std::int64_t> seen;
  std::int64_t nearer = 0;
  double previous = -HUGE_VAL;
  for (Entry const& entry : entries) {
    bool const close =
        std::abs(entry.reported - entry.actual) <= 1e-7 * std::abs(entry.actual) + floor;
    if (!close || entry.actual < just_below(previous) || !seen.insert(entry.index).second) {
      return false;
    }
    nearer += entry.actual < limit ? 1 : 0;
    previous = entry.actual;
  }
  return count_nearer(distance, limit) == nearer;
}

/// For the other metrics, whose keys the tests check: compares with the key of every pair.
std::int64_t count_unlike_unfiltered(Points const& references, Points const& queries,
                                     Options options, Neighbours<float> const& found) {
  options.filter = Filter::none;
  options.algorithm = Algorithm::scan;
  options.borrow = true;
  auto const k = static_cast<std::int64_t>(found.indices.extent(1));
  auto const all = Index<float>({}, references, options).search({}, queries, k);
  auto const expected = fetch({}, all.indices.data(), queries.rows * k);
  return expected == fetch({}, found.indices.data(), queries.rows * k) ? 0 : 1;
}

} // namespace

std::int64_t count_wrong(DevicePoints const& references, DevicePoints const& queries,
                         Options const& options, Neighbours<float> const& found,
                         std::int64_t samples) {
  samples = std::min(samples, queries.rows);
  Metric const metric = options.metric;
  if (metric != Metric::euclidean && metric != Metric::sqeuclidean && metric != Metric::cosine &&
      metric != Metric::inner_product) {
    return count_unlike_unfiltered(references.points(), queries.points().slice(0, samples), options,
                                   found);
  }
  std::int64_t wrong = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    std::int64_t const query = sample * (queries.rows - 1) / std::max<std::int64_t>(samples - 1, 1);
    wrong += is_right({references, queries, metric, query}, found) ? 0 : 1;
  }
  return wrong;
}

} // namespace kith::benchmark
