// What a C++ caller sees: views, ownership, threads and memory.
#include "engine/planner.hpp"
#include "fixture.hpp"

#include "support/views.hpp"

#include <kith/index.hpp>

#include <future>
#include <string>

namespace kith::test {
namespace {

/// A copy of float32 or float64 points in a new view.
template <class T, class Layout = Kokkos::LayoutRight, class Space = MemorySpace>
Kokkos::View<T**, Layout, Space> view_of(PointSet const& set) {
  Kokkos::View<T**, Layout, Space> view("Kith::Test::points", std::size_t(set.rows()),
                                        std::size_t(set.columns()));
  auto const host = Kokkos::create_mirror_view(view);
  for (std::int64_t row = 0; row < set.rows(); ++row) {
    for (std::int64_t column = 0; column < set.columns(); ++column) {
      host(row, column) = static_cast<T>(set.at(row, column));
    }
  }
  Kokkos::deep_copy(view, host);
  return view;
}

/// Blocks of `whole` that no contiguous array is like: cut on all sides, spaced, and backwards.
std::vector<Points> blocks_of(Points const& whole) {
  Points cut = whole.slice(1, whole.rows - 2);
  cut.data = static_cast<float const*>(cut.data) + whole.column_stride;
  cut.columns -= 2;
  Points spaced = whole;
  spaced.rows /= 2;
  spaced.columns /= 3;
  spaced.row_stride *= 2;
  spaced.column_stride *= 3;
  Points backwards = whole.slice(whole.rows - 1, whole.rows);
  backwards.row_stride *= -1;
  return {whole, whole.slice(1, whole.rows - 1), cut, spaced, backwards};
}

TEST_P(Search, AnyLayoutStrideAndMemorySpace) {
  ExecutionSpace const space;
  PointSet const set = gaussian(float32, many, 13, 1);
  std::vector<Answer> expected;
  for (Points const& block : blocks_of(points_of(set))) {
    PointSet copy(float32, block.rows, block.columns);
    copy.fill([&](std::int64_t row, std::int64_t column) {
      return static_cast<float const*>(
          block.data)[row * block.row_stride + column * block.column_stride];
    });
    expected.push_back(oracle::search(copy, copy.slice(3, 10), 5));
  }
  auto const check = [&](Points const& whole) {
    std::vector<Points> const blocks = blocks_of(whole);
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      for (bool const borrow : {false, true}) {
        options.borrow = borrow;
        Index<float> const index(space, blocks[i], options);
        EXPECT_TRUE(same(answer_of(index.search(space, blocks[i].slice(3, 10), 5)), expected[i]))
            << "block " << i << ", row stride " << whole.row_stride << ", borrow " << borrow;
      }
    }
  };
  check(view_of<float>(set));
  check(view_of<float, Kokkos::LayoutLeft>(set));
  check(view_of<float, Kokkos::LayoutRight, Kokkos::HostSpace>(set));
  check(view_of<float, Kokkos::LayoutLeft, Kokkos::HostSpace>(set));
}

TEST(Index, TakesViewsAndDeducesTheDistanceType) {
  ExecutionSpace const space;
  PointSet const set = gaussian(float32, many, 7, 1);
  auto const references = view_of<float>(set);
  Index const index(space, references, {Metric::cosine});
  EXPECT_NE(index.filter(), Filter::automatic);
  EXPECT_NE(index.filter(), Filter::none);
  EXPECT_EQ(index.size(), many);
  EXPECT_EQ(index.dimension(), 7);

  Answer const expected = oracle::search(set, set.slice(5, 4), 3, Metric::cosine);
  Neighbours<float> const narrow =
      index.search(space, Kokkos::subview(references, std::make_pair(5, 9), Kokkos::ALL), 3);
  Neighbours<double> const wide = index.search(space, view_of<double>(set.slice(5, 4)), 3);
  EXPECT_TRUE(same(answer_of(narrow), expected));
  EXPECT_TRUE(same(answer_of(wide), expected));
}

TEST_P(Search, IndexOwnsItsReferencesAndSurvivesErrors) {
  ExecutionSpace const space;
  PointSet const set = gaussian(float32, many, 7, 1);
  auto const references = view_of<float>(set);
  std::optional<Index<float>> original(std::in_place, space, references, options);
  Index<float> const index = *original;
  original.reset();
  Kokkos::deep_copy(references, NAN);
  EXPECT_THROW(index.search(space, Points(references).slice(0, 9), 1), BadValue);
  for (std::int64_t const count : {3, 200, 7}) {
    PointSet const queries = gaussian(float32, count, 7, 2);
    EXPECT_TRUE(same(answer_of(index.search(space, points_of(queries), count)),
                     oracle::search(set, queries, count)));
  }
}

TEST_P(Search, ThreadsShareAnIndex) {
  if (KOKKOS_VERSION < 40000 && std::string(ExecutionSpace::name()) == "OpenMP") {
    GTEST_SKIP()
        << "before version 4, Kokkos runs OpenMP kernels only from the thread that started it";
  }
  PointSet const references = gaussian(float32, many, 7, 1);
  PointSet const queries = gaussian(float32, 120, 7, 2);
  Index<float> const index(ExecutionSpace{}, points_of(references), options);
  std::vector<std::future<Neighbours<float>>> results;
  for (std::int64_t first = 0; first < queries.rows(); first += 20) {
    results.push_back(std::async(std::launch::async, [&, first] {
      return index.search(ExecutionSpace{}, points_of(queries).slice(first, 20), 6);
    }));
  }
  for (auto const& result : results) {
    result.wait();
  }
  Answer const expected = oracle::search(references, queries, 6);
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_TRUE(same(answer_of(results[i].get()), expected.slice(20 * std::int64_t(i), 20)));
  }
}

/// Watches the allocations and kernels of its lifetime.
struct Watch {
  static inline std::int64_t held = 0;
  static inline std::int64_t peak = 0;
  static inline std::vector<std::string> foreign_labels;
  Kokkos::Tools::Experimental::EventSet saved = Kokkos::Tools::Experimental::get_callbacks();

  static void note(std::string const& label) {
    if (label.rfind("Kith::", 0) != 0 && label.rfind("Kokkos", 0) != 0) {
      foreign_labels.push_back(label);
    }
  }

  template <int Sign>
  static void count(Kokkos::Tools::SpaceHandle space, char const* label, void const*,
                    std::uint64_t size) {
    note(label);
    if (std::string(space.name) == MemorySpace::name()) {
      held += Sign * static_cast<std::int64_t>(size);
      peak = std::max(peak, held);
    }
  }

  Watch() {
    namespace tools = Kokkos::Tools::Experimental;
    held = peak = 0;
    foreign_labels.clear();
    auto const kernel = [](char const* label, std::uint32_t, std::uint64_t*) { note(label); };
    tools::set_begin_parallel_for_callback(kernel);
    tools::set_begin_parallel_reduce_callback(kernel);
    tools::set_allocate_data_callback(count<1>);
    tools::set_deallocate_data_callback(count<-1>);
  }
  ~Watch() { Kokkos::Tools::Experimental::set_callbacks(saved); }
};

/// What the first search adds to the index.
std::int64_t prepared_bytes(PointSet const& references, Options const& options) {
  return Planner(this_machine(), options, references.type(), references.columns())
      .built_bytes(references.rows());
}

TEST_P(Search, StaysWithinItsWorkingMemory) {
  ExecutionSpace const space;
  constexpr std::int64_t budget = 2 << 20;
  constexpr std::int64_t k = 10;
  // The references are ten times the budget, and copies among them send queries down the cascade.
  PointSet references = gaussian(float64, 2 * many, 66, 1);
  references.fill(
      [&](auto row, auto column) { return references.at(row % 5 == 0 ? 0 : row, column); });
  PointSet const queries = references.slice(0, 300);
  options.working_memory = budget;
  Index<double> const index(space, points_of(references), options);
  Watch const watch;
  Neighbours<double> const found = index.search(space, points_of(queries), k);
  EXPECT_LE(Watch::peak, prepared_bytes(references, options) + budget + queries.rows() * k * 16);
  EXPECT_TRUE(same(answer_of(found), oracle::search(references, queries, k)));
}

TEST_P(Search, StaysWithinItsWorkingMemoryAmongTightClusters) {
  ExecutionSpace const space;
  constexpr std::int64_t budget = 4 << 20;
  PointSet const references = clusters(float32, 15'000, 300, 1, 3, 1e3);
  PointSet const queries = references.slice(0, 40);
  options.working_memory = budget;
  Index<double> const index(space, points_of(references), options);
  Watch const watch;
  Neighbours<double> const found = index.search(space, points_of(queries), 1);
  EXPECT_LE(Watch::peak, prepared_bytes(references, options) + budget + queries.rows() * 16);
  EXPECT_TRUE(same(answer_of(found), oracle::search(references, queries, 1)));
}

TEST_P(Search, BorrowingSavesTheCopyAndEverythingIsLabelled) {
  ExecutionSpace const space;
  auto const references = view_of<float>(gaussian(float32, many, 32, 1));
  auto const held_by_index = [&](bool borrow) {
    options.borrow = borrow;
    release_memory();
    Watch const watch;
    Index const index(space, references, options);
    std::int64_t const held = Watch::held;
    index.search(space, Points(references).slice(0, 9), 3);
    index.summary(space);
    EXPECT_EQ(Watch::foreign_labels, std::vector<std::string>{});
    return held;
  };
  held_by_index(false); // Lets Kokkos grow its own buffers.
  EXPECT_GE(held_by_index(false) - held_by_index(true), many * 32 * 4);
}

} // namespace
} // namespace kith::test
