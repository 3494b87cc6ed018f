#pragma once

#include "base/kokkos_compat.hpp"
#include "base/partition.hpp"
#include "distributed/communicator.hpp"

namespace kith::regions {

/// Some rows of an array for each rank.
using Spans = std::vector<Range>;

std::int64_t rows_in(Spans const& spans);

/// Moves rows between the devices of all ranks, for one search or one division.
class Distributor {
public:
  /// The bytes that it sends to other ranks are added to `sent`.
  Distributor(Communicator const& ranks, ExecutionSpace const& queue, bool staged,
              std::int64_t& sent)
      : comm(ranks), space(queue), staged_(staged), sent_(sent) {}

  /// Sends each rank its span of `from`, and receives that rank's in its span of `to`. Collective.
  void move(void const* from, Spans const& out, void* to, Spans const& in, std::int64_t row_bytes);

  Communicator const& comm;
  ExecutionSpace const space;

private:
  bool staged_;
  std::int64_t& sent_;
  Kokkos::View<char*, Kokkos::HostSpace> staging_;
};

} // namespace kith::regions
