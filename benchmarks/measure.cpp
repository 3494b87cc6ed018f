#include "measure.hpp"

#include "check.hpp"
#include "generate.hpp"
#include "tools.hpp"

#include <kith/index.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace kith::benchmark {
namespace {

/// The median time of `work`. What the run before left in `kept` is freed off the clock.
template <class Kept, class Work>
double median_ms(int repeats, double enough_ms, std::optional<Kept>& kept, Work const& work) {
  std::vector<double> times;
  double total = 0;
  for (int repeat = 0; repeat < repeats && total < enough_ms; ++repeat) {
    kept.reset();
    Kokkos::fence();
    Kokkos::Timer const timer;
    kept.emplace(work());
    Kokkos::fence();
    times.push_back(1e3 * timer.seconds());
    total += times.back();
  }
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

template <class View>
auto host_copy(View const& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
}

} // namespace

Measurement measure(Case const& wanted) {
  ExecutionSpace const space;
  Shape const& shape = wanted.shape;
  DevicePoints const references = generate(wanted, Role::reference);
  DevicePoints const queries = generate(wanted, Role::query);

  std::optional<Index<float>> index;
  std::optional<Neighbours<float>> found;
  auto const build = [&] { return Index<float>(space, references.points(), wanted.options); };
  auto const search = [&] { return index->search(space, queries.points(), shape.k); };

  Measurement result;
  std::size_t built = 0;
  std::size_t const peak = peak_memory_of([&] {
    index = build(); // Loads the kernels, which is no part of the build time.
    result.build_ms = median_ms(std::min(wanted.repeats, 3), wanted.enough_ms, index, build);
    built = held_memory();
    result.first_ms = median_ms(1, wanted.enough_ms, found, search);
  });
  result.filter = index->filter();
  result.statistics = index->statistics();
  std::size_t const needed = built + found->indices.size() * (sizeof(std::int64_t) + sizeof(float));
  result.working_bytes = static_cast<double>(peak) - static_cast<double>(needed);

  if (wanted.from_host) {
    auto const host_references = host_copy(references.bytes);
    auto const host_queries = host_copy(queries.bytes);
    result.search_ms = median_ms(wanted.repeats, wanted.enough_ms, found, [&] {
      Index<float> const once(space, {host_references.data(), wanted.type, shape.n, shape.d},
                              wanted.options);
      Neighbours<float> neighbours =
          once.search(space, {host_queries.data(), wanted.type, shape.m, shape.d}, shape.k);
      host_copy(neighbours.indices);
      host_copy(neighbours.distances);
      return neighbours;
    });
  } else {
    result.search_ms = median_ms(wanted.repeats, wanted.enough_ms, found, search);
  }
  result.wrong = count_wrong(references, queries, wanted.options, *found, wanted.checked_queries);

  if (wanted.profile) {
    result.profile = profile_of("search", search);
    index.reset();
    result.profile += profile_of("build", [&] { index = build(); });
  }
  return result;
}

} // namespace kith::benchmark
