#pragma once

#include "support/oracle.hpp"
#include "support/views.hpp"

#include <kith/index.hpp>

#include <gtest/gtest.h>

#include <functional>
#include <utility>
#include <vector>

namespace kith::test {

/// For each query, pairs of an index and a distance.
using Rows = std::vector<std::vector<std::pair<std::int64_t, double>>>;

/// What is left of a ranking of all references after `keep(query, index, distance)`.
inline Rows select(Answer const& ranking,
                   std::function<bool(std::size_t, std::int64_t, double)> const& keep) {
  auto const k = static_cast<std::size_t>(ranking.k);
  Rows rows(ranking.indices.size() / k);
  for (std::size_t i = 0; i < ranking.indices.size(); ++i) {
    if (keep(i / k, ranking.indices[i], ranking.distances[i])) {
      rows[i / k].emplace_back(ranking.indices[i], ranking.distances[i]);
    }
  }
  return rows;
}

template <class View>
auto on_host(View const& view) {
  auto const copy = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  return std::vector(copy.data(), copy.data() + copy.size());
}

inline Rows rows_of(Neighbours<double> const& found) {
  return select(answer_of(found), [](auto...) { return true; });
}

inline Rows rows_of(NeighboursWithin<double> const& found) {
  auto const offsets = on_host(found.offsets);
  auto const indices = on_host(found.indices);
  auto const distances = on_host(found.distances);
  Rows rows(offsets.size() - 1);
  for (std::size_t query = 0, i = 0; query < rows.size(); ++query) {
    for (; i < static_cast<std::size_t>(offsets[query + 1]); ++i) {
      rows[query].emplace_back(indices.at(i), distances.at(i));
    }
  }
  return rows;
}

/// Expects an Error whose message holds `words`.
template <class Function>
void expect_error(std::string const& words, Function const& function) {
  try {
    function();
    ADD_FAILURE() << "no error about " << words;
  } catch (Error const& error) {
    EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
  }
}

} // namespace kith::test
