#pragma once

#include "base/pinned.hpp"
#include "base/transfer.hpp"
#include "engine/context.hpp"

#include <array>

namespace kith {

/// Brings the rows of a source to the device, a few megabytes at a time, so that uploading overlaps
/// reading and a fault on one rank soon reaches the rest.
class SourceReader {
public:
  explicit SourceReader(RowSource const& source) : source_(source) {}

  /// Not collective.
  OwnedPoints read(ExecutionSpace const& space, Range rows, std::string const& label);
  /// Each rank's equal slice. Collective.
  OwnedPoints read_slice(Communicator const& comm, ExecutionSpace const& space,
                         Pauses const& pauses);
  /// Calls `take(points, first_row)` with each part of that slice, in Communicator::together.
  void for_each_part(Communicator const& comm, ExecutionSpace const& space, Pauses const& pauses,
                     std::function<void(Points const&, std::int64_t)> const& take);

private:
  std::int64_t row_bytes() const { return point_bytes(source_.type, source_.columns); }
  std::int64_t part_rows() const {
    return divide_up(16 << 20, std::max<std::int64_t>(row_bytes(), 1));
  }
  /// Every rank has as many parts, so the last may be empty.
  void for_each_range(Communicator const& comm, Pauses const& pauses,
                      std::function<void(Range)> const& take) const;
  /// Leaves the upload under way.
  void start_upload(ExecutionSpace const& space, Range rows, char* out);

  RowSource const& source_;
  std::array<PinnedBytes, 2> staging_; ///< The one to read into, and the one last sent.
};

/// A rank's equal slice of some rows.
inline Range slice_of(Communicator const& comm, std::int64_t rows) {
  return Partition({0, rows}, comm.size())[comm.rank()];
}

} // namespace kith
