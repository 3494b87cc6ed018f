#pragma once

#include "app/checkpoint.hpp"
#include "app/runtime.hpp"
#include "app/search_files.hpp"

#include <memory>

namespace kith::app {

enum class Checkpoints { none, afresh, resume };

/// The result files, which all ranks write together. Calls that are not const are collective.
class Outputs {
public:
  /// Checkpoints::resume goes on from the checkpoints if there are any. `search` is all that the
  /// bytes depend on, and is needed on the leading rank only.
  Outputs(Runtime const& runtime, std::vector<Destination> const& destinations,
          io::ResultShape const& shape, Settings const& search, Checkpoints checkpoints);

  /// How many queries are written.
  std::int64_t done() const { return mark_.queries; }
  /// Whether checkpoints are wanted, and every output is a file.
  bool resumable() const;

  /// Whether rows have fixed places, so that they need not be written in order.
  bool take_any_order() const;
  /// Writes each rank's next rows, which follow those of the lower ranks. All before `batch_end`
  /// are then done.
  void write(io::ResultRows const& mine, std::int64_t batch_end);
  /// Writes each rank's points of one of ResultShape::copies, from its row `first` on.
  void write_copy(std::size_t copy, std::int64_t first, std::string_view points);
  /// Keeps what is written for --resume, whatever happens next.
  void checkpoint();
  /// Gives the files their names.
  void commit();
  /// Removes the unfinished files, whether kept or not.
  void discard();

private:
  io::Opening prepare(Runtime const& runtime, bool resume, std::int64_t queries);
  void relay(io::Writer& writer, std::vector<std::int64_t> const& starts, std::string bytes);
  void exchange_page_parts(io::OutputFile& file);
  void sync();

  Communicator const& comm_;
  std::vector<std::unique_ptr<io::Writer>> writers_;
  std::vector<Checkpoint> checkpoints_; ///< On the leading rank.
  bool keeps_;
  Mark mark_;
};

} // namespace kith::app
