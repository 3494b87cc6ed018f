#pragma once

#include "app/input.hpp"
#include "app/report.hpp"
#include "app/supervisor.hpp"
#include "distributed/batches.hpp"
#include "select/finish.hpp"

namespace kith::app {

/// Queries from a file, and their neighbours into files. Each rank reads and writes its own piece
/// of every batch.
class FileQueries final : public Client {
public:
  /// Collective.
  FileQueries(ExecutionSpace const& space, Input const& queries, Request const& request,
              Outputs& outputs, Supervisor& supervisor, Account& account);

  void fetch(Batch const& batch) override;
  void deliver(Batch const& batch, Buffer const& merged) override;

  /// The number of queries being searched.
  std::int64_t under_way() const { return under_way_; }

private:
  template <class Distance>
  void finish_piece(Batch const& batch, Buffer const& merged) const;

  Communicator const& comm_;
  ExecutionSpace space_;
  Input const& queries_;
  Request request_;
  Outputs& outputs_;
  Supervisor& supervisor_;
  Account& account_;
  Buffer indices_;
  Buffer distances_;
  std::int64_t under_way_ = 0;
};

} // namespace kith::app
