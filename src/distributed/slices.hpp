#pragma once

#include "distributed/distributor.hpp"
#include "engine/reference_set.hpp"

namespace kith {

/// References of which each rank has a slice. Every query goes to every rank, and its lists are
/// merged: an equal part of a batch on each rank, whoever brought it.
class Slices final : public ReferenceSet {
public:
  /// `mine` searches this rank's slice. With a `fraction`, which is its part of all references, the
  /// ranks guess thresholds for each other; that takes a slice that is cheap to search again.
  Slices(std::unique_ptr<ReferenceSet> mine, std::optional<double> fraction, bool grouped,
         bool staged)
      : mine_(std::move(mine)), fraction_(fraction), grouped_(grouped), staged_(staged) {}

  void nearest(Context const& context, Queries const& queries,
               Destination const& destination) override;
  WithinLists within(Context const& context, Queries const& queries, std::int64_t room) override;

private:
  /// The queries of all ranks, in rank order. `kind` says what else they need.
  OwnedQueries gather_all(Context const& context, Distributor& distributor, Queries const& queries,
                          Partition const& owners, Kind kind) const;
  void search_with_guesses(Context const& context, Queries const& all, NeighbourLists const& lists);

  std::unique_ptr<ReferenceSet> mine_;
  std::optional<double> fraction_;
  bool grouped_;
  bool staged_;
};

} // namespace kith
