#include "engine/cascade.hpp"

#include "engine/memory.hpp"
#include "filters/filter.hpp"
#include "metrics/check_values.hpp"

#include <algorithm>
#include <utility>

namespace kith {
namespace {

/// For fewer queries, preparing the references again takes longer than computing every key.
constexpr std::int64_t least_queries_to_prepare_again = 16;
/// By then, overflowed lists have cost about as much as a look for clusters does.
constexpr std::int64_t least_overflowed_for_clusters = 32;

} // namespace

/// The queries of a search that are still to be answered.
class Cascade::Rounds {
public:
  Rounds(Search its_search, std::int64_t first_query, Workspace& bookkeeping)
      : search(std::move(its_search)), pending{0, search.queries.rows}, first_query_(first_query),
        unresolved_(bookkeeping.take<std::int64_t>(pending.count)),
        spare_(bookkeeping.take<std::int64_t>(pending.count)),
        scratch_(bookkeeping.take<char>(pending.count * ClusterSearch::bytes_per_query)) {
    search.status = bookkeeping.take<RoundStatus>(1);
  }

  // Each adds to `answered`.

  /// Returns the number of overflowed lists.
  std::int64_t filter(std::int64_t& answered, PreparedReferences const& references, Filter filter,
                      Caution caution) {
    return attempt(answered, [&] {
      return is_worth_filtering(shape(), filter) &&
             run_filtered_round(search, pending, references, filter, caution, unresolved_);
    });
  }
  void in_clusters(std::int64_t& answered, ClusterSearch& clusters,
                   ClusterSearch::Spare const& spare) {
    attempt(answered,
            [&] { return clusters.run_round(search, pending, scratch_, spare, unresolved_); });
  }
  void unfiltered(std::int64_t& answered) {
    attempt(answered, [&] {
      run_unfiltered_round(search, pending);
      return true;
    });
  }

  Shape shape() const { return search.shape(pending); }

  Search search;
  Selection pending;

private:
  template <class Round>
  std::int64_t attempt(std::int64_t& answered, Round const& run) {
    if (pending.count == 0) {
      return 0;
    }
    Kokkos::deep_copy(search.space,
                      Vector<char>(reinterpret_cast<char*>(search.status), sizeof(RoundStatus)),
                      char{0});
    if (!run()) {
      return 0;
    }
    RoundStatus const status = fetch(search.space, search.status);
    if (status.suspect != 0) {
      check_values(search.space, search.queries, search.references.definition, Role::query,
                   first_query_);
    }
    answered += pending.count - status.unresolved;
    pending = {0, status.unresolved, unresolved_};
    std::swap(unresolved_, spare_);
    return status.overflowed;
  }

  std::int64_t first_query_;
  std::int64_t* unresolved_;
  std::int64_t* spare_;
  void* scratch_;
};

Filter Cascade::first_filter(Filter filter) const {
  if (!tensor_ || !tensor_->is_int8()) {
    return filter;
  }
  return filter == Filter::wgmma ? Filter::wgmma_int8 : Filter::mma_int8;
}

std::int64_t Cascade::spare_bytes(Options const& options) const {
  auto const free = static_cast<std::int64_t>(free_device_memory() / 2);
  auto const eighth = static_cast<std::int64_t>(options.working_memory / 8);
  return eighth > 0 ? std::min(free, eighth + lent_ - (clusters_ ? clusters_->bytes() : 0)) : free;
}

void Cascade::prepare(ExecutionSpace const& space, References const& references, Filter filter) {
  Points const& points = references.points;
  if (prepared_ || filter == Filter::none || points.rows == 0 ||
      points.rows > Scramble::most_rows || points.columns > Format::most_dimensions) {
    return;
  }
  if (!tensor_ && (filter == Filter::wgmma || filter == Filter::mma)) {
    tensor_.emplace(points.rows, points.columns);
  }
  prepared_.emplace(space, references,
                    format_of(first_filter(filter), references.definition, &space));
}

void Cascade::filter_rounds(Rounds& rounds, Statistics& statistics) {
  Search const& search = rounds.search;
  Filter const filter = search.options.filter;
  auto const first_precision = [&](std::int64_t& answered, Caution caution) {
    prepare(search.space, search.references, filter);
    return prepared_ ? rounds.filter(answered, *prepared_, first_filter(filter), caution) : 0;
  };
  auto const spare = [&] { return spare_bytes(search.options); };
  auto const has_room = [&] { // For fp16 in place of int8.
    return !prepared_ || prepared_->codes.size() < free_device_memory() / 2;
  };

  // ClusterSearch are made only for queries that wait, since a search may be the last.
  auto const try_clusters = [&] {
    if (!clusters_ && prepared_ && rounds.pending.count > 0 &&
        overflowed_ >= least_overflowed_for_clusters) {
      overflowed_ = 0;
      if (std::int64_t const bytes = spare(); ClusterSearch::suit(search, bytes)) {
        clusters_.emplace(search, prepared_->normalisation, bytes);
      }
    }
    if (clusters_) {
      rounds.in_clusters(statistics.next_filter, *clusters_, spare);
    }
  };

  try_clusters();
  if (tensor_ && rounds.pending.count > 0 && tensor_->before_search(rounds.shape(), has_room)) {
    prepared_.reset();
  }
  Shape overflowed = rounds.shape();
  overflowed.queries = first_precision(statistics.first_round, Caution::speculative);
  if (!prepared_) {
    return;
  }
  overflowed_ += overflowed.queries;
  if (!clusters_) {
    std::int64_t const before = rounds.pending.count;
    try_clusters();
    overflowed.queries -= before - rounds.pending.count;
  }
  bool const coarse = prepared_->format.half() || prepared_->format.is_int8();
  if (tensor_ && overflowed.queries > 0 && tensor_->after_overflow(overflowed, has_room)) {
    prepared_.reset();
    first_precision(statistics.next_filter, Caution::speculative);
  }
  first_precision(statistics.second_round, Caution::conservative);

  if (coarse && rounds.pending.count >= least_queries_to_prepare_again) {
    Format const format = format_of(Filter::portable, search.references.definition, &search.space);
    if (PreparedReferences::bytes(overflowed.references, overflowed.dimension, format) <= spare()) {
      rounds.filter(statistics.next_filter,
                    PreparedReferences(search.space, search.references, format), Filter::portable,
                    Caution::conservative);
    }
  }
}

void Cascade::search(Search search, std::int64_t first_query, Workspace& bookkeeping,
                     Statistics& statistics) {
  Rounds rounds(std::move(search), first_query, bookkeeping);
  spared_queries_ = std::max<std::int64_t>(spared_queries_ - rounds.pending.count, 0);
  if (spared_queries_ == 0 && is_worth_filtering(rounds.shape(), rounds.search.options.filter)) {
    filter_rounds(rounds, statistics);
  }
  rounds.unfiltered(statistics.unfiltered);
}

} // namespace kith
