#pragma once

#include "engine/cells/image_search.hpp"

namespace kith {

/// One search of one shard, in a periodic cell or not. Nothing here is collective.
class LocalSearch {
public:
  /// In a cell it wraps the references, unless `wrapped` has them from an earlier search.
  LocalSearch(Context const& context, Shard& shard, std::shared_ptr<WrappedReferences>& wrapped,
              RestrictedRows const& restricted, Shape const& shape) {
    if (context.cells == nullptr) {
      plain_.emplace(context, shard, restricted, shape);
      return;
    }
    if (!wrapped || context.cells->view().by_group) { // The groups may be others now.
      wrapped.reset();
      wrapped = std::make_shared<WrappedReferences>(context, shard, restricted);
    }
    images_.emplace(wrapped, restricted, shape);
  }

  void nearest(Context const& context, Queries const& queries, Destination const& destination) {
    images_ ? images_->nearest(context, queries, destination)
            : plain_->nearest(context, queries, destination);
  }
  WithinLists within(Context const& context, Queries const& queries, std::int64_t most) {
    return images_ ? images_->within(context, queries, most)
                   : plain_->within(context, queries, most);
  }

private:
  std::optional<ShardSearch> plain_;
  std::optional<ImageSearch> images_;
};

} // namespace kith
