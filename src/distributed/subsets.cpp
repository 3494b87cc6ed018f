#include "distributed/subsets.hpp"

#include "base/narrow.hpp"
#include "distributed/buffer.hpp"
#include "engine/memory.hpp"

#include <kith/error.hpp>

#include <cstring>
#include <map>

namespace kith {
namespace {

constexpr double most_share = 0.25;
/// Copying and preparing a reference takes as long as this many keys, or this many filtered pairs.
constexpr double keys_per_copy = 32;
constexpr double pairs_per_copy = 512;
/// What any subset costs each thread, in keys.
constexpr double keys_per_subset = 2048;

/// Some queries, and the places in Eligibility::order of the references that they see.
struct Subset {
  std::vector<std::int64_t> queries;
  Range places;
};

std::vector<Subset> subsets_of(Eligibility const& eligibility, std::int64_t references,
                               std::int64_t queries) {
  std::map<std::int64_t, std::vector<std::int64_t>> by_group;
  for (std::int64_t query = 0; query < queries; ++query) {
    by_group[eligibility.rule == Groups::own ? eligibility.query_groups[query] : 0].push_back(
        query);
  }
  std::vector<Subset> subsets;
  for (auto& [group, members] : by_group) {
    auto const span = eligibility.span(members.front(), references);
    subsets.push_back({std::move(members), {span.first, span.second - span.first}});
  }
  return subsets;
}

bool pays(std::vector<Subset> const& subsets, double all_pairs, int threads) {
  double copies = 0;
  double keys = 0;
  for (Subset const& subset : subsets) {
    copies += static_cast<double>(subset.places.count);
    keys += static_cast<double>(subset.places.count) * static_cast<double>(subset.queries.size());
  }
  double const fixed = keys_per_subset * threads * static_cast<double>(subsets.size());
  return copies * keys_per_copy + fixed < keys && copies * pairs_per_copy < all_pairs;
}

/// A copy of the rows that `rows` lists at these places; without it, a place is a row.
Buffer gathered(Points const& points, std::int64_t const* rows, Range places) {
  std::int64_t const bytes = point_bytes(points.type, points.columns);
  Buffer copy("Kith::Subset::rows", places.count, bytes, false);
  Kokkos::parallel_for(
      "Kith::Subset::gather",
      Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::IndexType<std::int64_t>>(
          0, places.count),
      [&](std::int64_t i) {
        std::int64_t const row = rows != nullptr ? rows[places.first + i] : places.first + i;
        std::memcpy(copy.device(i), points.slice(row, 1).data, static_cast<std::size_t>(bytes));
      });
  Kokkos::fence();
  return copy;
}

} // namespace

bool search_subsets(ExecutionSpace const& space, Shard const& shard, Eligibility const& eligibility,
                    Points const& queries, NeighbourLists const& lists, std::size_t spare_bytes) {
  if (on_gpu || eligibility.rule == Groups::others || eligibility.share > most_share) {
    return false;
  }
  Points const& references = shard.references();
  auto const length = narrow<std::int64_t>(lists.extent(1));
  Options options = shard.options();
  options.index_offset = 0;
  options.borrow = true;
  options.working_memory = spare_bytes / 2;
  std::vector<Subset> const subsets = subsets_of(eligibility, references.rows, queries.rows);
  auto const fits = [&](Subset const& subset) {
    std::int64_t const copies =
        subset.places.count * point_bytes(references.type, references.columns) +
        narrow<std::int64_t>(subset.queries.size()) *
            (point_bytes(queries.type, queries.columns) + list_bytes(length));
    return narrow<std::size_t>(copies) +
               prepared_bytes(options, references.type, subset.places.count, references.columns) <=
           spare_bytes / 2;
  };
  if (options.working_memory < least_working_memory(references.columns, length) ||
      !pays(subsets, static_cast<double>(references.rows) * static_cast<double>(queries.rows),
            space.concurrency()) ||
      !std::all_of(subsets.begin(), subsets.end(), fits)) {
    return false;
  }

  for (Subset const& subset : subsets) {
    auto const count = narrow<std::int64_t>(subset.queries.size());
    Buffer const seen = gathered(references, eligibility.order, subset.places);
    Buffer const asked = gathered(queries, subset.queries.data(), {0, count});
    auto const found = uninitialised<NeighbourLists>(space, "Kith::Subset::lists", count, length);
    try {
      Shard(space, seen.points(references.type, subset.places.count), options)
          .search(space, asked.points(queries.type, count), 0, found);
    } catch (BadValue const&) {
      return false; // The search of all names it by its own number.
    }
    // A subset keeps the order of the indices, so ties fall as they would among all references.
    for (std::int64_t i = 0; i < count * length; ++i) {
      Neighbour neighbour = found.data()[i];
      if (neighbour.index != Neighbour::padding().index) {
        neighbour.index = shard.options().index_offset.value_or(0) +
                          eligibility.row_at(subset.places.first + neighbour.index);
      }
      lists(subset.queries[narrow<std::size_t>(i / length)], i % length) = neighbour;
    }
  }
  return true;
}

} // namespace kith
