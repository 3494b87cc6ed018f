#pragma once

#include "app/arguments.hpp"
#include "app/runtime.hpp"
#include "distributed/batch_size.hpp"

#include <cstdint>

namespace kith::app {

/// The sizes of a search.
struct Problem {
  std::int64_t references = 0;
  std::int64_t queries = 0;
  std::int64_t dimension = 0;
  std::int64_t list_length = 0; ///< 0 in a radius search.
  ElementType reference_type = ElementType::float32;
  ElementType query_type = ElementType::float32;
  std::int64_t values = 0;      ///< The predicted numbers of a query.
  std::int64_t label_bytes = 0; ///< Of all references.
};

/// How a search spends each rank's memory. The same on all ranks.
struct Plan {
  Options options; ///< As resolve() gives them.
  BatchShape shape;
  bool regions = false;   ///< Whether the ranks take regions of space.
  bool alone = false;     ///< Whether one rank has all references, and may have a tree of them.
  std::int64_t share = 0; ///< The most references on a rank.
  std::int64_t chunk = 0; ///< The references in a chunk, or 0 if they are resident.
  std::int64_t batch = 0; ///< The most queries in a batch.
  std::int64_t room = 0;  ///< The most neighbours within a radius that a rank holds at a time.

  std::int64_t budget = 0;
  std::int64_t reference_bytes = 0;
  std::int64_t batch_bytes = 0;
  std::int64_t working_bytes = 0;
};

/// Collective. Throws if the budget is too small, and names the least that works.
Plan make_plan(Runtime const& runtime, Arguments const& arguments, Problem const& problem);

} // namespace kith::app
