#pragma once

#include "analysis/statistics.hpp"
#include "app/runtime.hpp"
#include "base/pinned.hpp"
#include "distributed/buffer.hpp"
#include "io/reader.hpp"

#include <array>
#include <functional>
#include <memory>

namespace kith::app {

/// A set of points in files, which every rank has open and reads its own rows of.
class Input {
public:
  /// Collective.
  Input(Runtime const& runtime, std::vector<std::string> const& paths,
        io::ReadOptions const& options);

  io::Reader& reader() const { return *reader_; }
  std::int64_t rows() const { return reader_->rows(); }
  std::int64_t columns() const { return reader_->columns(); }
  ElementType type() const { return scaling_ ? ElementType::float64 : reader_->type(); }
  std::int64_t row_bytes() const { return point_bytes(type(), columns()); }
  /// This rank's rows.
  Range share() const { return Partition({0, rows()}, comm_.size())[comm_.rank()]; }

  /// Rows are read scaled from now on.
  void scale_by(Scaling const& scaling) { scaling_ = scaling; }

  /// Copies rows to host memory.
  void read(Range rows, void* out) const;
  /// Copies rows to device memory, and waits for it.
  void read_to_device(ExecutionSpace const& space, Range rows, char* out) const;

  /// This rank's share, on the device. `check` is called between slices. Collective.
  Buffer load_share(ExecutionSpace const& space, std::function<void()> const& check) const;

  /// A pass over this rank's share, a slice at a time. `check` is called between slices.
  RowPass pass(std::function<void()> const& check) const;

  /// The rows in a slice: a few megabytes, so that a fault on one rank soon reaches the rest.
  std::int64_t slice_rows() const { return runs_in(16 << 20, row_bytes()); }
  /// This rank's share in slices. Every rank has as many, so the last may be empty.
  std::vector<Range> slices() const;

  /// The same error, with the file and the place in it. Collective.
  [[noreturn]] void blame(BadValue const& bad) const;

private:
  /// Leaves the last slice's upload under way, so that it overlaps the next read.
  void start_upload(ExecutionSpace const& space, Range rows, char* out) const;

  Communicator const& comm_;
  std::unique_ptr<io::Reader> reader_;
  std::optional<Scaling> scaling_;
  mutable std::array<PinnedBytes, 2> staging_; ///< The one to read into, and the one last sent.
};

} // namespace kith::app
