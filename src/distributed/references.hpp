#pragma once

#include "base/pinned.hpp"
#include "distributed/buffer.hpp"
#include "engine/shard.hpp"

#include <array>
#include <functional>
#include <future>

namespace kith {

/// Consecutive queries, on the device.
struct BatchQueries {
  Points points;
  std::int64_t first = 0;               ///< The number of the first.
  std::int64_t const* groups = nullptr; ///< Of each, if groups matter.

  /// Some of them, counted from the first.
  BatchQueries slice(Range rows) const {
    return {points.slice(rows.first, rows.count), first + rows.first,
            groups != nullptr ? groups + rows.first : nullptr};
  }
};

/// One rank's references, as the loop over batches sees them. Call restrict_to() before a search.
class RankReferences {
public:
  virtual ~RankReferences() = default;

  /// Limits the searches that follow, which `restriction` must outlive. The group of this rank's
  /// first reference is restriction.reference_groups[first_group]. Collective.
  virtual void restrict_to(ExecutionSpace const& space, Restriction const& restriction,
                           std::int64_t first_group) = 0;

  /// Fills `lists` with neighbours here of a batch's queries, so that the lists of all ranks hold
  /// every true neighbour between them. Collective.
  virtual void search(ExecutionSpace const& space, Partition const& pieces,
                      BatchQueries const& queries, NeighbourLists const& lists) = 0;

  /// As Shard::search_within, for all of this rank's references. Collective.
  virtual WithinLists search_within(ExecutionSpace const& space, BatchQueries const& queries,
                                    Thresholds const& thresholds, bool skip_self,
                                    std::int64_t most) = 0;

  /// The time that this rank has spent searching, without waiting for others.
  double busy_seconds() const { return busy_seconds_; }

protected:
  double busy_seconds_ = 0;
};

/// References that stay on the device. Collective to construct.
///
/// A rank with 1/P of the references holds about k/P of a query's neighbours, and should not refine
/// k. So each rank first searches its own piece of a batch, and from what it finds guesses the k-th
/// key over all ranks. The others search under that guess. A count then proves it high enough, or
/// the query is searched again. Lists hold only eligible references, so the proof stands under any
/// restriction.
class ResidentReferences final : public RankReferences {
public:
  /// It may take `spare_bytes` beside what its shard does.
  ResidentReferences(Communicator const& comm, ExecutionSpace const& space, Points const& points,
                     Options const& options, std::size_t spare_bytes);

  void restrict_to(ExecutionSpace const& space, Restriction const& restriction,
                   std::int64_t first_group) override;
  void search(ExecutionSpace const& space, Partition const& pieces, BatchQueries const& queries,
              NeighbourLists const& lists) override;
  WithinLists search_within(ExecutionSpace const& space, BatchQueries const& queries,
                            Thresholds const& thresholds, bool skip_self,
                            std::int64_t most) override;

  /// For a rank that has all references: writes the final rows, as a tree can without lists.
  template <class Distance>
  void search_alone(ExecutionSpace const& space, Request const& request,
                    BatchQueries const& queries, Neighbours<Distance> const& result);

  /// The queries that are searched again go in runs of this part of a batch.
  static constexpr std::int64_t runs_again = 8;

  Shard const& shard() const { return *shard_; }

private:
  Communicator const& comm_;
  std::unique_ptr<Shard const> shard_;
  std::optional<EligibleRows> eligible_;
  std::size_t spare_bytes_;
  double fraction_; ///< Of all references, that this rank holds.
};

/// References that are read again for every batch, a chunk at a time. A second thread may read
/// the next chunk while this one is searched. Collective to construct.
class StreamedReferences final : public RankReferences {
public:
  struct Source {
    Range rows; ///< This rank's share. A row's number is its index.
    ElementType type;
    std::int64_t dimension;
    std::int64_t chunk; ///< The most rows in a chunk. The same on all ranks.
    /// Copies rows to host memory. It makes no call to MPI or Kokkos.
    std::function<void(Range rows, void* out)> read;
    /// Told, after each chunk, what fraction of the pass is done. Collective.
    std::function<void(double fraction)> passed;
  };

  StreamedReferences(Communicator const& comm, Source source, Options const& options);

  void restrict_to(ExecutionSpace const& space, Restriction const& restriction,
                   std::int64_t first_group) override;
  void search(ExecutionSpace const& space, Partition const& pieces, BatchQueries const& queries,
              NeighbourLists const& lists) override;
  WithinLists search_within(ExecutionSpace const& space, BatchQueries const& queries,
                            Thresholds const& thresholds, bool skip_self,
                            std::int64_t most) override;

private:
  using Chunk = PinnedBytes;
  using ChunkSearch = std::function<void(Shard const&, Eligibility const&)>;

  std::future<Points> start_reading(std::int64_t step);
  /// One pass. `before` may communicate, and `search` may not.
  void for_each_chunk(ExecutionSpace const& space, BatchQueries const& queries,
                      std::function<void(std::int64_t step)> const& before,
                      ChunkSearch const& search);

  Communicator const& comm_;
  Source source_;
  Options options_;
  std::int64_t steps_;      ///< The chunks of the largest share. Other ranks end with empty ones.
  bool reads_wait_ = false; ///< Whether the last read spent most of its time off a core.
  std::array<Chunk, 2> chunks_;
  Restriction const* restriction_ = nullptr;
  std::int64_t first_group_ = 0;
};

} // namespace kith
