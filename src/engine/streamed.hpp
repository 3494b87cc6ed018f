#pragma once

#include "base/pinned.hpp"
#include "engine/reference_set.hpp"

#include <array>
#include <future>

namespace kith {

/// One rank's references, which are read again for every batch, a chunk at a time. A second thread
/// may read the next chunk while this one is searched. Ranks must bring the same queries, since
/// they pool their thresholds between chunks, but each finds only the neighbours among its own.
class Streamed final : public ReferenceSet {
public:
  /// This rank has the rows of `source` from `first_row` on that `restricted` describes.
  /// Collective.
  Streamed(Context const& context, RowSource const& source, std::int64_t first_row,
           RestrictedRows const& restricted, Shape const& shape, std::int64_t chunk);

  void nearest(Context const& context, Queries const& queries,
               Destination const& destination) override;
  WithinLists within(Context const& context, Queries const& queries, std::int64_t room) override;

private:
  std::future<Points> start_reading(std::int64_t step);
  /// One pass. `before` may communicate, and `search` may not.
  void for_each_chunk(Context const& context, std::int64_t queries,
                      std::function<void(std::int64_t step)> const& before,
                      std::function<void(Context const&, LocalSearch&)> const& search);

  RowSource const& source_;
  std::int64_t first_row_;
  RestrictedRows restricted_;
  Shape shape_;
  std::int64_t chunk_;
  std::int64_t steps_;      ///< The chunks of the largest slice. Other ranks end with empty ones.
  bool reads_wait_ = false; ///< Whether the last read spent most of its time off a core.
  std::array<PinnedBytes, 2> chunks_;
};

} // namespace kith
