#pragma once

#include "app/inputs.hpp"
#include "distributed/batches.hpp"
#include "distributed/stopwatch.hpp"

namespace kith::app {

/// The values of some rows.
template <class T>
std::vector<T> values_of(std::vector<T> const& all, Range rows, std::int64_t width = 1) {
  return {all.begin() + rows.first * width, all.begin() + rows.end() * width};
}

/// Queries from a file. Each rank reads its own piece of every batch.
class FileQueries final : public QuerySource {
public:
  FileQueries(Communicator const& comm, Inputs const& inputs, double& read_seconds)
      : comm_(comm), inputs_(inputs), read_seconds_(read_seconds) {}

  void fetch(Batch const& batch) override {
    under_way_ = batch.pieces.whole().count;
    char* const out = batch.queries.device(batch.pieces.place(comm_.rank()).first);
    timed(read_seconds_, [&] {
      comm_.together(
          [&] { inputs_.queries().read_to_device({}, batch.pieces[comm_.rank()], out); });
    });
  }

  std::vector<std::int64_t> groups(Range rows) const override {
    return inputs_.query_groups().empty() ? std::vector<std::int64_t>()
                                          : values_of(inputs_.query_groups(), rows);
  }

  /// The number of queries being searched.
  std::int64_t under_way() const { return under_way_; }

private:
  Communicator const& comm_;
  Inputs const& inputs_;
  double& read_seconds_;
  std::int64_t under_way_ = 0;
};

} // namespace kith::app
