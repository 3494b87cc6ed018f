#pragma once

#include "distributed/batch_size.hpp"
#include "distributed/buffer.hpp"
#include "distributed/references.hpp"

namespace kith {

/// Some consecutive queries, of which each rank fetches, merges and delivers an equal piece.
struct Batch {
  Partition pieces;
  ElementType type = ElementType::float32;
  Buffer queries;              ///< The whole batch.
  Vector<std::int64_t> groups; ///< Of each query, if groups matter.
  Buffer lists;                ///< What this rank's references offer to each query.

  /// Those of its queries that have these numbers.
  BatchQueries part(Range rows) const {
    BatchQueries const all{queries.points(type, pieces.whole().count), pieces.whole().first,
                           groups.size() > 0 ? groups.data() : nullptr};
    return all.slice(rows.relative_to(pieces.whole()));
  }
};

/// Where queries come from. Calls are collective.
class QuerySource {
public:
  virtual ~QuerySource() = default;

  /// Puts this rank's piece at its place in batch.queries, on the device.
  virtual void fetch(Batch const& batch) = 0;
  /// The group ids of these queries, or none if groups do not matter.
  virtual std::vector<std::int64_t> groups(Range rows) const = 0;
};

/// The queries of a search, on their way past the references of all ranks. Calls are collective.
struct Batches {
  Communicator const& comm;
  ExecutionSpace space;
  RankReferences& references;
  QuerySource& source;
  BatchShape shape;
  Range queries;
  std::int64_t most; ///< Queries in a batch.

  /// Gives every rank each batch in turn. With shape.overlap, a batch lasts through the next turn.
  void for_each(std::function<void(Batch const&)> const& turn) const;
};

/// Takes the final lists of this rank's piece, which are the first rows of `merged`, on the device.
/// Batches come in order. Collective.
using DeliverNearest = std::function<void(Batch const& batch, Buffer const& merged)>;

/// Finds each query's nearest neighbours. An all-to-all brings each rank its piece's lists.
void search_nearest(Batches const& batches, DeliverNearest const& deliver);

/// A search for every neighbour within a radius. The functions are collective.
struct WithinSearch {
  Metric metric;
  /// In a self-search, what to add to a query's number to get its index.
  std::optional<std::int64_t> self_shift;
  /// The radii of these queries, or one for all.
  std::function<Radii(Range rows)> radii;
  /// The most neighbours that a rank may hold at a time, the same on all. With 0 they are counted.
  std::function<std::int64_t()> room;
  /// Whether a batch that outgrows the room is searched again in parts, and not just counted.
  bool splits;
  /// Which rank takes the lists of which of these queries.
  std::function<Partition(Range rows)> takers;
  /// Takes the final lists of this rank's part of `rows`. They come in order.
  std::function<void(Range rows, BatchQueries const& mine, WithinLists const& lists)> deliver;
};

void search_within(Batches const& batches, WithinSearch const& search);

/// The error for one query with more neighbours than there is room for.
[[noreturn]] void refuse_query(std::int64_t query, std::int64_t neighbours, std::int64_t room);

} // namespace kith
