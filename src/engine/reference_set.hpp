#pragma once

#include "engine/local_search.hpp"

#include <memory>

namespace kith {

/// The references of one search, as the loop over batches sees them. Calls are collective, and
/// each rank brings its own queries, which may be none.
class ReferenceSet {
public:
  virtual ~ReferenceSet() = default;

  virtual void nearest(Context const& context, Queries const& queries,
                       Destination const& destination) = 0;

  /// If some rank would have to hold more than `room` neighbours, its lists are only counted, and
  /// those of other ranks may be.
  virtual WithinLists within(Context const& context, Queries const& queries, std::int64_t room) = 0;
};

/// One rank's references, which stay on the device. It finds no neighbour on another rank.
class Resident final : public ReferenceSet {
public:
  /// `wrapped` is as for LocalSearch. Collective.
  Resident(Context const& context, std::shared_ptr<Shard> shard,
           std::shared_ptr<WrappedReferences>& wrapped, RestrictedRows const& restricted,
           Shape const& shape)
      : shard_(std::move(shard)) {
    context.comm.together([&] {
      timed(context.seconds->build,
            [&] { search_.emplace(context, *shard_, wrapped, restricted, shape); });
    });
  }

  void nearest(Context const& context, Queries const& queries,
               Destination const& destination) override {
    context.work([&] { search_->nearest(context, queries, destination); });
  }

  WithinLists within(Context const& context, Queries const& queries, std::int64_t room) override {
    WithinLists lists;
    context.work([&] { lists = search_->within(context, queries, room); });
    return lists;
  }

private:
  std::shared_ptr<Shard> shard_;
  std::optional<LocalSearch> search_;
};

} // namespace kith
