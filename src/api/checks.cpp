#include "api/checks.hpp"

#include "query/within.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace kith {

void check_k(std::int64_t k, std::optional<Self> self, std::int64_t references) {
  if (k < 1) {
    throw Error(fmt::format("k is {}, but it must be at least 1.", k));
  }
  if (self == Self::exclude && k >= references) {
    throw Error(fmt::format("k is {}, but each of the {} references has only {} others. Lower k.",
                            k, references, std::max<std::int64_t>(references - 1, 0)));
  }
  if (k > references) {
    throw Error(fmt::format("k is {}, but there are only {} references. Lower k.", k, references));
  }
}

void check_max_distance(Options options, Request const& request, std::int64_t queries) {
  if (request.kind != Kind::nearest) {
    throw Error("a maximum distance is for a search of the k nearest. Give only the radius.");
  }
  options.images = Images::nearest; // As in any search of the k nearest, however far they are.
  check_radii(options, *request.max_distance, queries);
}

void check_dimensions(std::int64_t references, std::int64_t queries) {
  if (references != queries) {
    throw Error(fmt::format("the queries have {} columns, but the references have {}.", queries,
                            references));
  }
}

void check_groups(Restriction const& restriction, std::int64_t references, std::int64_t queries,
                  std::optional<Self> self) {
  if (self == Self::first && (!restriction.allows_all() || restriction.groups == Groups::others)) {
    throw Error("a point cannot come first in its own row if the restriction may exclude it.");
  }
  if (restriction.mask && restriction.allowed) {
    throw Error("there is both a mask and an allow-list. Give one of them.");
  }
  if (restriction.mask && restriction.mask->size != references) {
    throw Error(fmt::format("the mask has {} values for {} references.", restriction.mask->size,
                            references));
  }
  bool const grouped = restriction.groups != Groups::all;
  auto const check = [&](Borrowed<std::int64_t> const& ids, std::int64_t count, char const* of) {
    if (!grouped && ids.size > 0) {
      throw Error("there are group ids, but no rule for them. Choose own or others.");
    }
    if (grouped && ids.size != count) {
      throw Error(fmt::format("there are {} group ids for {} {}.", ids.size, count, of));
    }
  };
  check(restriction.groups_of_references(), references, "references");
  if (!self) {
    check(restriction.groups_of_queries(), queries, "queries");
  }
}

void check_allowed(Restriction const& restriction, std::vector<Range> indices) {
  if (!restriction.allowed) {
    return;
  }
  Range const first = indices.front();
  bool const alone = indices.size() == 1;
  indices.erase(
      std::remove_if(indices.begin(), indices.end(), [](Range rows) { return rows.count == 0; }),
      indices.end());
  std::sort(indices.begin(), indices.end(), [](Range a, Range b) { return a.first < b.first; });
  for (std::int64_t const index : *restriction.allowed) {
    auto const holder = std::partition_point(indices.begin(), indices.end(),
                                             [&](Range rows) { return rows.end() <= index; });
    if (holder == indices.end() || index < holder->first) {
      throw Error(fmt::format(
          "the allow-list has the index {}, {}.", index,
          alone ? fmt::format("but the references are {} to {}", first.first, first.end() - 1)
                : "which no rank holds"));
    }
  }
}

} // namespace kith
