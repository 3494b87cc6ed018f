#pragma once

#include "app/inputs.hpp"
#include "base/stopwatch.hpp"
#include "distributed/batches.hpp"

namespace kith::app {

/// Queries from a file. Each rank reads its own piece of every batch.
class FileQueries final : public QuerySource {
public:
  FileQueries(Communicator const& comm, Inputs const& inputs, double& read_seconds)
      : comm_(comm), inputs_(inputs), read_seconds_(read_seconds) {}

  void fetch(Batch const& batch) override {
    under_way_ = batch.pieces.whole().count;
    read(batch.pieces[comm_.rank()], batch.queries.device(batch.pieces.place(comm_.rank()).first));
  }

  /// This rank's piece alone, which lasts until the next call. `held` are all the queries, if they
  /// are on the device already. Collective.
  BatchQueries piece_of(Partition const& pieces, std::optional<Points> const& held) {
    under_way_ = pieces.whole().count;
    Range const mine = pieces[comm_.rank()];
    Input const& input = inputs_.queries();
    comm_.together([&] {
      piece_ = {};
      piece_ = Buffer("Kith::Batch::queries", held ? 0 : mine.count, input.row_bytes(), false);
      groups_ = upload({}, "Kith::Batch::groups", groups(mine));
    });
    if (!held) {
      read(mine, piece_.device());
    }
    return {held ? held->slice(mine.first, mine.count) : piece_.points(input.type(), mine.count),
            mine.first, groups_.size() > 0 ? groups_.data() : nullptr};
  }

  std::vector<std::int64_t> groups(Range rows) const override {
    return inputs_.query_groups().empty() ? std::vector<std::int64_t>()
                                          : values_of(inputs_.query_groups(), rows);
  }

  /// The number of queries being searched.
  std::int64_t under_way() const { return under_way_; }

private:
  void read(Range rows, char* out) {
    timed(read_seconds_,
          [&] { comm_.together([&] { inputs_.queries().read_to_device({}, rows, out); }); });
  }

  Communicator const& comm_;
  Inputs const& inputs_;
  double& read_seconds_;
  std::int64_t under_way_ = 0;
  Buffer piece_;
  Vector<std::int64_t> groups_;
};

} // namespace kith::app
