#include "engine/cascade.hpp"

#include "metrics/check_values.hpp"
#include "scan/exhaustive.hpp"
#include "scan/pilot.hpp"
#include "scan/subset_round.hpp"

#include <utility>

namespace kith {
namespace {

/// For fewer queries, preparing the references again takes longer than computing every key.
constexpr std::int64_t least_queries_to_prepare_again = 16;

/// Whether float32 products can tell more pairs apart.
bool is_coarse(Filter filter, Definition definition) {
  Format const format = filter_row(filter).format(definition, nullptr);
  return format.half() || (format.is_int8() && !format.counts_bits);
}

} // namespace

/// The queries of a search that are still to be answered.
class Cascade::Rounds {
public:
  /// Two lists of queries, which the rounds fill in turn, and their status.
  struct Lists {
    Lists(Workspace& bookkeeping, std::int64_t queries)
        : unproved{bookkeeping.take<std::int64_t>(queries), bookkeeping.take<RoundStatus>(1)},
          spare(bookkeeping.take<std::int64_t>(queries)) {}

    Unproved unproved;
    std::int64_t* spare;
  };
  /// What a round in clusters needs besides.
  struct ClusterSpace {
    Lists lists;
    std::int64_t* balls;
  };

  Rounds(Search const& its_search, Selection const& queries, Lists const& lists,
         ClusterSpace const& its_cluster_space)
      : search(its_search), pending(queries), cluster_space(its_cluster_space), lists_(lists) {}

  /// Calls `run(unproved)` if any query is pending, which returns whether it did anything. Adds to
  /// `answered`, and returns the number of lists that overflowed.
  template <class Round>
  std::int64_t attempt(std::int64_t& answered, Round const& run) {
    if (pending.count == 0) {
      return 0;
    }
    clear(search.space, lists_.unproved.status);
    if (!run(lists_.unproved)) {
      return 0;
    }
    RoundStatus const status = fetch(search.space, lists_.unproved.status);
    if (status.suspect != 0) {
      check_references();
      check_values(search.space, search.queries.points, search.references.definition, Role::query,
                   search.queries.first);
    }
    answered += pending.count - status.unproved;
    pending = {0, status.unproved, lists_.unproved.queries};
    std::swap(lists_.unproved.queries, lists_.spare);
    return status.overflowed;
  }

  std::int64_t filter(std::int64_t& answered, PreparedReferences const& references, Filter filter,
                      Caution caution) {
    return attempt(answered, [&](Unproved const& unproved) {
      return run_filtered_round(search, pending, references, filter, caution, unproved);
    });
  }
  void exhaustive(std::int64_t& answered) {
    attempt(answered, [&](Unproved const& unproved) {
      run_exhaustive_round(search, pending, unproved.status);
      return true;
    });
  }

  Shape shape() const { return search.shape(pending.count); }
  bool are_worth(Filter filter) const {
    return pending.count > 0 && is_worth_filtering(search.machine, shape(), filter);
  }

  Search const& search;
  Selection pending;
  ClusterSpace cluster_space;
  std::function<void()> check_references = [] {};

private:
  Lists lists_;
};

Built Cascade::built() const {
  Built built;
  built.filter = prepared_ ? filter_ : Filter::none;
  built.studied = pilot_.has_value();
  built.clustered = mostly_clusters_;
  built.pilot = pilot_ && !mostly_clusters_ ? *pilot_ : Pilot();
  return built;
}

Normalisation const& Cascade::normalisation(ExecutionSpace const& space,
                                            References const& references) {
  return normalisation_ ? *normalisation_ : normalisation_.emplace(space, references);
}

void Cascade::study(Context const& context, Search const& search, Shape const& shape) {
  Shape piloted = shape;
  piloted.pilot = pilot_.emplace(run_pilot(search, normalisation(search.space, search.references)));
  if (context.planner->foresees_overflow(piloted)) {
    look_for_clusters(context, search.references);
  }
}

void Cascade::look_for_clusters(Context const& context, References const& references) {
  std::int64_t const bytes = spare_bytes(context);
  std::int64_t const most = bytes + context.planner->prepared_bytes(references.points.rows);
  if (sought_clusters_ || !Balls::suit(references, bytes, most)) {
    return;
  }
  if (!Balls::suit(references, bytes, room(context, references))) {
    prepared_.reset();
  }
  sought_clusters_ = true;
  std::vector<Cluster> const clusters =
      find_clusters(context.space, references, normalisation(context.space, references), bytes);
  if (!clusters.empty()) {
    mostly_clusters_ =
        2 * balls_.emplace(context.space, references, clusters).rows() > references.points.rows;
  }
}

void Cascade::prepare(ExecutionSpace const& space, References const& references, Filter filter) {
  if (filter != Filter::none && filter != built().filter) {
    prepared_.reset();
    prepared_.emplace(space, references, filter_row(filter).format(references.definition, &space),
                      normalisation(space, references));
    filter_ = filter;
  }
}

void Cascade::subset_rounds(Context const& context, Rounds& rounds, Filter filter,
                            PreparedSubsets const* kept) {
  Search const& search = rounds.search;
  References const& references = search.references;
  Statistics& statistics = *context.statistics;
  auto const round = [&](Filter next, Caution caution) {
    rounds.attempt(statistics.subset, [&](Unproved const& unproved) {
      auto const run = [&] {
        return run_subset_round(
            search, rounds.pending,
            {normalisation(search.space, references), room(context, references), kept}, next,
            caution, unproved);
      };
      std::optional<std::int64_t> unfiltered = run();
      if (!unfiltered && prepared_ && caution == Caution::speculative &&
          rounds.pending.count >= least_queries_to_prepare_again) {
        prepared_.reset();
        unfiltered = run();
      }
      statistics.subset -= unfiltered.value_or(0);
      statistics.unfiltered += unfiltered.value_or(0);
      return unfiltered.has_value();
    });
  };
  Filter const fine = context.planner->options().filter;
  round(filter, Caution::speculative);
  round(filter == Filter::portable ? filter : fine, Caution::conservative);
  if (filter != Filter::portable && is_coarse(fine, search.references.definition)) {
    round(Filter::portable, Caution::conservative);
  }
}

/// Prepares all clusters for good, if there is room.
void Cascade::keep_clusters(Context const& context, Search const& search) {
  Filter const filter = context.planner->options().filter;
  std::vector<Range> places;
  std::int64_t bytes = PreparedSubsets::fixed_bytes();
  for (Range const ball : balls_->places()) {
    if (ball.count >= least_rows_to_filter({0, 0, 0, 1})) {
      places.push_back(ball);
      bytes += PreparedSubsets::bytes(search, filter, ball);
    }
  }
  if (!places.empty() && bytes <= spare_bytes(context) / 2) {
    kept_clusters_.emplace(search, normalisation(search.space, search.references), filter, places);
    kept_bytes_ = bytes;
  }
}

void Cascade::cluster_round(Context const& context, Rounds& rounds) {
  if (!balls_) {
    return;
  }
  rounds.attempt(context.statistics->next_filter, [&](Unproved const& unproved) {
    Rounds::ClusterSpace const& space = rounds.cluster_space;
    Search search = rounds.search;
    search.subsets = balls_->assign(search, rounds.pending, space.balls, unproved.status);
    search.pilot = {};
    Rounds within(search, rounds.pending, space.lists, space);
    if (cluster_rounds_ < 2 && ++cluster_rounds_ == 2) { // The first search may have been the last.
      keep_clusters(context, search);
    }
    Statistics uncounted;
    subset_rounds(context.counting_in(uncounted), within, context.planner->options().filter,
                  kept_clusters_ ? &*kept_clusters_ : nullptr);
    within.exhaustive(uncounted.unfiltered);
    Balls::prove(search, rounds.pending, space.balls, unproved);
    return true;
  });
}

void Cascade::filter_rounds(Context const& context, Rounds& rounds, Filter filter) {
  Search const& search = rounds.search;
  Planner& planner = *context.planner;
  Statistics& statistics = *context.statistics;
  auto const round = [&](std::int64_t& answered, Caution caution) -> std::int64_t {
    if (!rounds.are_worth(planner.usable(filter))) {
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
  if (!sought_clusters_) {
    planner.note_overflow(overflowed.queries);
    std::int64_t const before = rounds.pending.count;
    // Clusters are looked for only while queries wait, since a search may be the last.
    if (before > 0 && planner.wants_clusters()) {
      look_for_clusters(context, search.references);
      cluster_round(context, rounds);
    }
    overflowed.queries =
        std::max<std::int64_t>(overflowed.queries - before + rounds.pending.count, 0);
  }
  if (planner.usable(filter) == filter_row(planner.options().filter).coarser) {
    planner.note_too_coarse(overflowed);
    if (planner.usable(filter) != filter) {
      round(statistics.next_filter, Caution::speculative);
    }
  }
  round(statistics.second_round, Caution::conservative);
  if (rounds.pending.count >= least_queries_to_prepare_again &&
      rounds.are_worth(Filter::portable) &&
      is_coarse(planner.usable(filter), search.references.definition)) {
    Format const format =
        filter_row(Filter::portable).format(search.references.definition, &search.space);
    if (PreparedReferences::bytes(overflowed.references, overflowed.dimension, format) <=
        spare_bytes(context)) {
      rounds.filter(statistics.next_filter,
                    PreparedReferences(search.space, search.references, format,
                                       normalisation(search.space, search.references)),
                    Filter::portable, Caution::conservative);
    }
  }
}

void Cascade::search(Context const& context, Search search, Method const& method,
                     Workspace& bookkeeping, std::function<void()> const& check_references) {
  std::int64_t const count = search.queries.count();
  search.subsets = subsets_of(search.space, search.eligibility, search.references.points.rows,
                              count, bookkeeping.take<std::int64_t>(2 * count));
  // Groups have centres of their own, about which the pilot says nothing.
  search.pilot = method.subsets && search.subsets.firsts != nullptr ? Pilot() : built().pilot;
  Rounds rounds(
      search, {0, count}, {bookkeeping, count},
      {{bookkeeping, count}, bookkeeping.take<std::int64_t>(Balls::words_per_query * count)});
  rounds.check_references = check_references;
  if (method.subsets) {
    subset_rounds(context, rounds, method.filter);
  }
  if (method.filter != Filter::none) {
    filter_rounds(context, rounds, method.filter);
  } else {
    cluster_round(context, rounds);
  }
  rounds.exhaustive(context.statistics->unfiltered);
}

} // namespace kith
