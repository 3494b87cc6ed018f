// Times searches in few dimensions, from points on the device to results there, building included.
// Each argument is a case, such as n=1000000,k=16,data=outlier. See docs/contributing.md.

#include "tools.hpp"
#include "tree_case.hpp"

#include <kith/index.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

namespace kith::benchmark {
namespace {

constexpr std::int64_t checked_queries = 8;

template <class View>
auto on_host(View const& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
}

template <class T>
Matrix<T> make_points(TreeCase const& wanted, std::int64_t count, unsigned seed) {
  std::vector<double> const values = generate(wanted, count, seed);
  Matrix<T> points("Kith::Benchmark::points", static_cast<std::size_t>(count),
                   static_cast<std::size_t>(wanted.d));
  auto const host = Kokkos::create_mirror_view(points);
  std::transform(values.begin(), values.end(), host.data(),
                 [](double value) { return static_cast<T>(value); });
  Kokkos::deep_copy(points, host);
  return points;
}

/// Compares a sample of rows, bit for bit, with those that the keys of all references give.
template <class T, class Result>
bool is_right(TreeCase const& wanted, Points const& references, Points const& queries,
              Result const& result) {
  constexpr bool has_k = std::is_same_v<Result, Neighbours<T>>;
  ExecutionSpace const space;
  Options options = wanted.options;
  options.algorithm = Algorithm::scan;
  options.filter = Filter::none;
  Index<T> const index(space, references, options);
  auto const row_of = [](auto const& found, std::int64_t query) {
    std::pair<std::int64_t, std::int64_t> span;
    if constexpr (has_k) {
      auto const k = static_cast<std::int64_t>(found.indices.extent(1));
      span = {query * k, query * k + k};
    } else {
      auto const ends = on_host(Kokkos::subview(found.offsets, std::pair(query, query + 2)));
      span = {ends[0], ends[1]};
    }
    auto const part = [&](auto* values) {
      return on_host(Kokkos::View<std::remove_pointer_t<decltype(values)>*, MemorySpace>(
          values + span.first, static_cast<std::size_t>(span.second - span.first)));
    };
    auto const indices = part(found.indices.data());
    auto const distances = part(found.distances.data());
    std::vector<std::pair<std::int64_t, T>> row;
    for (std::size_t i = 0; i < indices.size(); ++i) {
      row.emplace_back(indices[i], distances[i]);
    }
    return row;
  };
  for (std::int64_t sample = 0; sample < checked_queries; ++sample) {
    std::int64_t const query = sample * (queries.rows - 1) / (checked_queries - 1);
    Points const one = queries.slice(query, 1);
    auto expected = row_of(result, query);
    if constexpr (has_k) {
      expected = row_of(index.search(space, one, wanted.k + (wanted.m == 0 ? 1 : 0)), 0);
    } else {
      expected = row_of(index.radius(space, one, wanted.radius), 0);
    }
    auto const is_own = [&](auto const& entry) { return wanted.m == 0 && entry.first == query; };
    expected.erase(std::remove_if(expected.begin(), expected.end(), is_own), expected.end());
    expected.resize(has_k ? static_cast<std::size_t>(wanted.k) : expected.size());
    if (row_of(result, query) != expected) {
      return false;
    }
  }
  return true;
}

template <class T>
bool run(std::string const& name, TreeCase const& wanted) {
  ExecutionSpace const space;
  Matrix<T> const references = make_points<T>(wanted, wanted.n, 1);
  Matrix<T> const queries = wanted.m > 0 ? make_points<T>(wanted, wanted.m, 2) : references;
  bool right = true;
  auto const time = [&](auto const& search) {
    std::vector<std::pair<double, double>> times;
    Statistics statistics;
    for (int repeat = 0; repeat <= wanted.repeats; ++repeat) { // The first warms up.
      Kokkos::Timer const timer;
      std::clock_t const start = std::clock();
      Index<T> const index(space, references, wanted.options);
      auto const result = search(index);
      times.emplace_back(1e3 * timer.seconds(),
                         1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
      statistics = index.statistics();
      right =
          right && (repeat < wanted.repeats || is_right<T>(wanted, references, queries, result));
    }
    std::sort(times.begin() + 1, times.end());
    auto const [wall, cpu] = times[times.size() / 2];
    fmt::print("{:<60} {:>10.3f} {:>10.3f} {:>9} {}\n", name, wall, cpu, statistics.tree,
               right ? "ok" : "WRONG");
    if (wanted.profile) {
      fmt::print("{}",
                 profile_of("job", [&] { search(Index<T>(space, references, wanted.options)); }));
    }
    std::fflush(stdout);
  };
  if (wanted.radius > 0) {
    time([&](Index<T> const& index) {
      return wanted.m > 0 ? index.radius(space, queries, wanted.radius)
                          : index.radius(space, wanted.radius);
    });
  } else {
    time([&](Index<T> const& index) {
      return wanted.m > 0 ? index.search(space, queries, wanted.k) : index.search(space, wanted.k);
    });
  }
  return right;
}

} // namespace
} // namespace kith::benchmark

int main(int argc, char** argv) {
  using namespace kith::benchmark;
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    fmt::print("{:<60} {:>10} {:>10} {:>9} {}\n", "case", "wall_ms", "cpu_ms", "tree", "check");
    bool right = true;
    for (int i = 1; i < argc; ++i) {
      TreeCase const wanted = parse_tree_case(argv[i]);
      right &= wanted.float64 ? run<double>(argv[i], wanted) : run<float>(argv[i], wanted);
    }
    return right ? 0 : 1;
  } catch (std::exception const& error) {
    fmt::print(stderr, "kith-benchmark-tree: {}\n", error.what());
    return 1;
  }
}
