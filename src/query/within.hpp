#pragma once

// Lists of every neighbour within a radius.

#include "base/kokkos_compat.hpp"
#include "query/finish.hpp"

#include <kith/restriction.hpp>

#include <vector>

namespace kith {

/// Sorted lists in compressed rows: query i has items[offsets[i]] up to items[offsets[i + 1]].
struct WithinLists {
  Vector<std::int64_t> offsets;
  std::int64_t total = 0;
  Vector<Neighbour> items; ///< Empty if they were only counted.

  bool complete() const { return static_cast<std::int64_t>(items.size()) == total; }
};

/// Replaces counts, and one spare element after them, by offsets. Returns the total.
std::int64_t counts_to_offsets(ExecutionSpace const& space, Vector<std::int64_t> const& counts);

/// Throws unless the radii suit resolved options and this many queries in all.
void check_radii(Options const& options, Radii const& radii, std::int64_t queries);

/// For `count` queries from `first` on, the greatest key whose distance is within the radius.
Vector<double> thresholds_for(ExecutionSpace const& space, Metric metric, Radii const& radii,
                              std::int64_t first, std::int64_t count);

/// Joins lists of the same queries from sets of references that share no index. Has items only if
/// all parts are complete.
WithinLists merge(ExecutionSpace const& space, std::vector<WithinLists> const& parts);

/// The number of neighbours of each query, as finish() would give them. request.k is ignored.
Vector<std::int64_t> count_neighbours(ExecutionSpace const& space, Request const& request,
                                      WithinLists const& lists);

/// Turns final, complete lists into a result, and waits for it. In a self-search the lists leave
/// out each query's own row. The other arguments and the errors are as for k neighbours.
template <class Distance>
NeighboursWithin<Distance> finish(ExecutionSpace const& space, Request const& request,
                                  Points const& queries, std::int64_t first_query,
                                  WithinLists const& lists);

/// The most neighbours that free memory can hold, as lists and as a result.
std::int64_t most_neighbours_in_memory();

/// The error for lists that are not complete because they are too large.
[[noreturn]] void refuse_size(WithinLists const& lists);

} // namespace kith
