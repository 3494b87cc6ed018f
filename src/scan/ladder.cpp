#include "scan/ladder.hpp"

#include "core/check_values.hpp"
#include "plan/memory.hpp"
#include "scan/filter.hpp"

#include <utility>

namespace kith {
namespace {

/// For fewer queries, a float32 filter reads as many bytes as their keys would.
constexpr std::int64_t least_float32_queries = 3;
/// Below this, the keys of the eligible references cost less than a scan of all.
constexpr double least_eligible_share = on_gpu ? 1.0 / 64 : 1.0 / 32;
/// For fewer queries, preparing the references again takes longer than computing every key.
constexpr std::int64_t least_queries_to_prepare_again = 16;

bool is_worth_filtering(Shape const& shape, Filter filter) {
  bool const reads_as_much = (filter == Filter::portable || filter == Filter::direct) &&
                             shape.queries < least_float32_queries;
  return shape.eligible() > (on_gpu ? tile_rows : 64) && shape.eligible() > 4 * shape.k &&
         shape.share >= least_eligible_share && (shape.k == 0 || !reads_as_much);
}

/// A second prepared copy counts as working memory if that is limited.
bool can_prepare_again(Search const& search, Format const& format) {
  auto const bytes = static_cast<std::size_t>(PreparedReferences::bytes(
      search.references.points.rows, search.references.points.columns, format));
  std::size_t const limit = search.options.working_memory;
  return bytes <= (limit > 0 ? limit / 8 : free_device_memory() / 2);
}

} // namespace

void climb_ladder(Search search, PreparedReferences const* prepared, std::int64_t first_query,
                  Workspace& bookkeeping, Statistics& statistics) {
  ExecutionSpace const& space = search.space;
  Selection pending{0, search.queries.rows};
  search.status = bookkeeping.take<RoundStatus>(1);
  auto* unresolved = bookkeeping.take<std::int64_t>(pending.count);
  auto* spare = bookkeeping.take<std::int64_t>(pending.count);

  auto const try_round = [&](std::int64_t& answered, auto const& run) {
    if (pending.count == 0) {
      return;
    }
    Kokkos::deep_copy(
        space, Vector<char>(reinterpret_cast<char*>(search.status), sizeof(RoundStatus)), char{0});
    if (!run()) {
      return;
    }
    RoundStatus const status = fetch(space, search.status);
    if (status.suspect != 0) {
      check_values(space, search.queries, search.references.definition, Role::query, first_query);
    }
    answered += pending.count - status.unresolved;
    pending = {0, status.unresolved, unresolved};
    std::swap(unresolved, spare);
  };
  auto const try_filter = [&](std::int64_t& answered, PreparedReferences const& references,
                              Filter filter, Caution caution) {
    try_round(answered, [&] {
      return is_worth_filtering(search.shape(pending), filter) &&
             run_filtered_round(search, pending, references, filter, caution, unresolved);
    });
  };

  if (prepared != nullptr && is_worth_filtering(search.shape(pending), search.options.filter)) {
    try_filter(statistics.first_round, *prepared, search.options.filter, Caution::bold);
    try_filter(statistics.second_round, *prepared, search.options.filter, Caution::safe);
    bool const coarse = prepared->format.half() || prepared->format.encoding == Encoding::int8;
    if (coarse && pending.count >= least_queries_to_prepare_again) {
      Format const format = format_of(Filter::portable, search.references.definition, &space);
      if (can_prepare_again(search, format)) {
        PreparedReferences const precise(space, search.references, format);
        try_filter(statistics.next_filter, precise, Filter::portable, Caution::safe);
      }
    }
  }
  try_round(statistics.unfiltered, [&] {
    run_unfiltered_round(search, pending);
    return true;
  });
}

} // namespace kith
