#include "engine/cascade.hpp"

#include "metrics/check_values.hpp"
#include "scan/exhaustive.hpp"

#include <utility>

namespace kith {
namespace {

/// For fewer queries, preparing the references again takes longer than computing every key.
constexpr std::int64_t least_queries_to_prepare_again = 16;

} // namespace

/// The queries of a search that are still to be answered.
class Cascade::Rounds {
public:
  Rounds(Search const& its_search, Workspace& bookkeeping)
      : search(its_search), pending{0, search.queries.count()},
        unproved_{bookkeeping.take<std::int64_t>(pending.count), bookkeeping.take<RoundStatus>(1)},
        spare_(bookkeeping.take<std::int64_t>(pending.count)),
        scratch_(bookkeeping.take<char>(pending.count * ClusterSearch::bytes_per_query)) {}

  // Each adds to `answered`.

  /// Returns the number of lists that overflowed.
  std::int64_t filter(std::int64_t& answered, PreparedReferences const& references, Filter filter,
                      Caution caution) {
    return attempt(answered, [&] {
      return is_worth_filtering(search.machine, shape(), filter) &&
             run_filtered_round(search, pending, references, filter, caution, unproved_);
    });
  }
  void in_clusters(std::int64_t& answered, ClusterSearch& clusters,
                   ClusterSearch::Spare const& spare) {
    attempt(answered,
            [&] { return clusters.run_round(search, pending, scratch_, spare, unproved_); });
  }
  void exhaustive(std::int64_t& answered) {
    attempt(answered, [&] {
      run_exhaustive_round(search, pending, unproved_.status);
      return true;
    });
  }

  Shape shape() const { return search.shape(pending.count); }

  Search const& search;
  Selection pending;

private:
  template <class Round>
  std::int64_t attempt(std::int64_t& answered, Round const& run) {
    if (pending.count == 0) {
      return 0;
    }
    Kokkos::deep_copy(search.space,
                      Vector<char>(reinterpret_cast<char*>(unproved_.status), sizeof(RoundStatus)),
                      char{0});
    if (!run()) {
      return 0;
    }
    RoundStatus const status = fetch(search.space, unproved_.status);
    if (status.suspect != 0) {
      check_values(search.space, search.queries.points, search.references.definition, Role::query,
                   search.queries.first);
    }
    answered += pending.count - status.unproved;
    pending = {0, status.unproved, unproved_.queries};
    std::swap(unproved_.queries, spare_);
    return status.overflowed;
  }

  Unproved unproved_;
  std::int64_t* spare_;
  void* scratch_;
};

void Cascade::prepare(ExecutionSpace const& space, References const& references, Filter filter) {
  if (filter != Filter::none && filter != this->filter()) {
    prepared_.reset();
    prepared_.emplace(space, references, filter_row(filter).format(references.definition, &space));
    filter_ = filter;
  }
}

/// Clusters are looked for only while queries wait, since a search may be the last.
void Cascade::cluster_round(Context const& context, Rounds& rounds) {
  if (!clusters_ && prepared_ && rounds.pending.count > 0 && context.planner->wants_clusters()) {
    if (std::int64_t const bytes = spare_bytes(context);
        ClusterSearch::suit(rounds.search, bytes)) {
      clusters_.emplace(rounds.search, context.planner->options().filter, prepared_->normalisation,
                        bytes);
    }
  }
  if (clusters_) {
    rounds.in_clusters(context.statistics->next_filter, *clusters_,
                       [&] { return spare_bytes(context); });
  }
}

void Cascade::filter_rounds(Context const& context, Rounds& rounds, Filter filter) {
  Search const& search = rounds.search;
  Planner& planner = *context.planner;
  Statistics& statistics = *context.statistics;
  auto const round = [&](std::int64_t& answered, Caution caution) -> std::int64_t {
    if (rounds.pending.count == 0) {
      return 0;
    }
    prepare(search.space, search.references, planner.usable(filter));
    return rounds.filter(answered, *prepared_, filter_, caution);
  };

  cluster_round(context, rounds);
  Shape overflowed = rounds.shape();
  overflowed.queries = round(statistics.first_round, Caution::speculative);
  if (rounds.pending.count == 0 && overflowed.queries == 0) {
    return;
  }
  if (!clusters_) {
    planner.note_overflow(overflowed.queries);
    std::int64_t const before = rounds.pending.count;
    cluster_round(context, rounds);
    overflowed.queries =
        std::max<std::int64_t>(overflowed.queries - before + rounds.pending.count, 0);
  }
  if (filter_ != planner.options().filter) {
    planner.note_too_coarse(overflowed);
    if (planner.usable(filter_) != filter_) {
      round(statistics.next_filter, Caution::speculative);
    }
  }
  round(statistics.second_round, Caution::conservative);
  if (rounds.pending.count >= least_queries_to_prepare_again &&
      (prepared_->format.half() || prepared_->format.is_int8())) {
    Format const format =
        filter_row(Filter::portable).format(search.references.definition, &search.space);
    if (PreparedReferences::bytes(overflowed.references, overflowed.dimension, format) <=
        spare_bytes(context)) {
      rounds.filter(statistics.next_filter,
                    PreparedReferences(search.space, search.references, format), Filter::portable,
                    Caution::conservative);
    }
  }
}

void Cascade::search(Context const& context, Search const& search, Filter filter,
                     Workspace& bookkeeping) {
  Rounds rounds(search, bookkeeping);
  if (filter != Filter::none) {
    filter_rounds(context, rounds, filter);
  }
  rounds.exhaustive(context.statistics->unfiltered);
}

} // namespace kith
