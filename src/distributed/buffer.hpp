#pragma once

#include "base/kokkos_compat.hpp"
#include "base/partition.hpp"
#include "distributed/transfers.hpp"
#include "query/finish.hpp"

#include <kith/result.hpp>

#include <optional>
#include <string>

namespace kith {

/// Rows on the device that the host can reach: in place or, if `staged`, through a copy.
class Buffer {
public:
  Buffer() = default;
  Buffer(std::string const& label, std::int64_t rows, std::int64_t row_bytes, bool staged);

  char* device(std::int64_t row = 0) const { return device_.data() + row * row_bytes_; }
  /// Where MPI and files read and write a row.
  char* outside(std::int64_t row = 0) const {
    return host_.data() != nullptr ? host_.data() + row * row_bytes_ : device(row);
  }

  /// Makes what the device wrote visible outside, and waits for it.
  void publish(ExecutionSpace const& space, Range rows) const;
  /// Makes what was written outside visible to the device, and waits for it.
  void absorb(ExecutionSpace const& space, Range rows) const;

  void send(Transfers& transfers, int peer, Range rows) const {
    transfers.send(peer, outside(rows.first), rows.count * row_bytes_);
  }
  void receive(Transfers& transfers, int peer, Range rows) const {
    transfers.receive(peer, outside(rows.first), rows.count * row_bytes_);
  }

  /// The first `rows` rows, as a view that does not own them.
  template <class T>
  Matrix<T> matrix(std::int64_t rows) const {
    return Matrix<T>(reinterpret_cast<T*>(device()), static_cast<std::size_t>(rows),
                     static_cast<std::size_t>(row_bytes_) / sizeof(T));
  }

  /// The first `rows` rows, as points.
  Points points(ElementType type, std::int64_t rows) const;

private:
  Vector<char> device_;
  Kokkos::View<char*, Kokkos::HostSpace> host_;
  std::int64_t row_bytes_ = 0;
};

/// The bytes of a point, and of a list of neighbours.
inline std::int64_t point_bytes(ElementType type, std::int64_t dimension) {
  return dimension * static_cast<std::int64_t>(size_of(type));
}
inline std::int64_t list_bytes(std::int64_t length) {
  return length * std::int64_t{sizeof(Neighbour)};
}

/// Some rows of a matrix, as a view that does not own them.
template <class T>
Matrix<T> rows_of(Matrix<T> const& matrix, Range rows) {
  return Matrix<T>(matrix.data() + static_cast<std::size_t>(rows.first) * matrix.extent(1),
                   static_cast<std::size_t>(rows.count), matrix.extent(1));
}

template <class Distance>
Neighbours<Distance> rows_of(Neighbours<Distance> const& result, Range rows) {
  return {rows_of(result.indices, rows), rows_of(result.distances, rows)};
}

/// Whether messages go through copies on the host, given the user's choice, if any. Collective.
bool stages_messages(Communicator const& comm, std::optional<bool> gpu_aware_mpi);

} // namespace kith
