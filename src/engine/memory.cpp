#include "engine/memory.hpp"

#include "base/workspace.hpp"
#include "filters/filter.hpp"
#include "scan/prepare.hpp"
#include "tree/planner.hpp"
#include "tree/tree.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace kith {
namespace {

/// More would not make a search faster.
constexpr std::size_t most_default_memory = std::size_t{1792} << 20U;
/// A job this small is not worth asking the system about.
constexpr std::int64_t small_job_bytes = 1 << 20;
/// Keeps the number of teams in a launch within 32 bits.
constexpr std::int64_t most_batch = 1 << 22;

} // namespace

std::size_t working_memory(Options const& options) {
  return options.working_memory > 0 ? options.working_memory
                                    : std::min(free_device_memory() / 2, most_default_memory);
}

std::int64_t batch_size(Options const& options, Share share, Workspace const& workspace,
                        std::int64_t count, std::int64_t each, std::int64_t fixed) {
  std::int64_t room = std::max(workspace.size(), options.working_memory > 0 ? 0 : small_job_bytes);
  if ((room - fixed) / each < count) {
    room = std::max(room, static_cast<std::int64_t>(working_memory(options) / 8) *
                              static_cast<std::int64_t>(share));
  }
  std::int64_t const most = std::min((room - fixed) / each, most_batch);
  return most < 1 || count < 1 ? 0 : divide_up(count, divide_up(count, most));
}

Options resolve(Options options, ElementType type, std::int64_t dimension) {
  options.filter = resolve_filter(options.filter, definition_of(options, type, dimension));
  options.metric = canonical_metric(options);
  tree::check_algorithm(options, dimension);
  return options;
}

std::size_t prepared_bytes(Options const& options, ElementType type, std::int64_t references,
                           std::int64_t dimension) {
  Definition const definition = definition_of(options, type, dimension);
  Filter const filter = resolve_filter(options.filter, definition);
  std::int64_t bytes =
      inspects_rows(definition) ? references * std::int64_t{sizeof(RowStatistics)} : 0;
  if (filter != Filter::none) {
    bytes += PreparedReferences::bytes(references, dimension, format_of(filter, definition));
  }
  if (Options const resolved = resolve(options, type, dimension);
      tree::may_use_tree(resolved, references, dimension)) {
    int const axes = tree::axes_for(resolved.metric, dimension);
    bytes += tree::Tree::bytes(references, axes) + tree::Tree::building_bytes(references, axes);
  }
  return static_cast<std::size_t>(bytes);
}

// Enough, in every share, for one query without a filter.
std::size_t least_working_memory(std::int64_t dimension, std::int64_t list_length) {
  return static_cast<std::size_t>(64 * (dimension + list_length + 1024));
}

void check_working_memory(Options const& options, std::int64_t dimension,
                          std::int64_t list_length) {
  std::size_t const least = least_working_memory(dimension, list_length);
  if (options.working_memory > 0 && options.working_memory < least) {
    throw Error(fmt::format("{} bytes of working memory are too few: this search needs {}.",
                            options.working_memory, least));
  }
}

} // namespace kith
