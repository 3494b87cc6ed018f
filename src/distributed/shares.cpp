#include "distributed/shares.hpp"

#include "base/narrow.hpp"
#include "engine/memory.hpp"

#include <fmt/core.h>

#include <limits>

namespace kith {

Shares agree_on(Communicator const& comm, Points mine, char const* what) {
  Partition const rows(comm.gathered(mine.rows));
  int model = 0;
  while (rows[model].count == 0 && rows.whole().count > 0) {
    ++model;
  }
  Points const theirs = comm.gathered(mine)[narrow<std::size_t>(model)];
  if (mine.rows == 0) {
    mine = Points(nullptr, theirs.type, 0, theirs.columns);
  }
  comm.together([&] {
    if (mine.type != theirs.type || mine.columns != theirs.columns) {
      throw Error(fmt::format("the {} have {} columns of {} here, but {} of {} on rank {}.", what,
                              mine.columns, name_of(mine.type), theirs.columns,
                              name_of(theirs.type), model));
    }
  });
  return {mine, rows};
}

std::vector<Range> agree_on_indices(Communicator const& comm, Range mine) {
  std::vector<Range> all = comm.gathered(mine);
  comm.together([&] {
    if (mine.first < 0 || mine.count > std::numeric_limits<std::int64_t>::max() - mine.first) {
      throw Error(fmt::format("the index offset {} is out of range.", mine.first));
    }
  });
  comm.together([&] {
    for (int rank = 0; rank < comm.rank(); ++rank) {
      if (Range const both = mine.within(all[narrow<std::size_t>(rank)]); both.count > 0) {
        throw Error(fmt::format("the index {} is also used on rank {}. Give index offsets that "
                                "keep the ranks' references apart.",
                                both.first, rank));
      }
    }
  });
  return all;
}

void check_allowed(Restriction const& restriction, std::vector<Range> indices) {
  if (!restriction.allowed) {
    return;
  }
  indices.erase(
      std::remove_if(indices.begin(), indices.end(), [](Range rows) { return rows.count == 0; }),
      indices.end());
  std::sort(indices.begin(), indices.end(), [](Range a, Range b) { return a.first < b.first; });
  for (std::int64_t const index : *restriction.allowed) {
    auto const holder = std::partition_point(indices.begin(), indices.end(),
                                             [&](Range rows) { return rows.end() <= index; });
    if (holder == indices.end() || index < holder->first) {
      throw Error(fmt::format("the allow-list has the index {}, which no rank holds.", index));
    }
  }
}

std::int64_t agree_on_memory(Communicator const& comm, Options const& options) {
  auto const neighbours = narrow<std::size_t>(comm.node().size());
  std::size_t bytes = options.working_memory;
  comm.together([&] {
    if (bytes == 0) {
      bytes = std::min(working_memory(options), free_device_memory() / (2 * neighbours));
    }
  });
  bytes = std::min<std::size_t>(bytes, std::numeric_limits<std::int64_t>::max());
  return comm.reduced(narrow<std::int64_t>(bytes), Reduction::minimum);
}

} // namespace kith
