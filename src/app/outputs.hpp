#pragma once

#include "app/checkpoint_files.hpp"
#include "app/shared_file.hpp"

#include <memory>

namespace kith::app {

/// The result files, which all ranks write together. Calls that are not const are collective.
class Outputs {
public:
  /// Locks the files, and with --resume goes on from their checkpoints if there are any. What an
  /// earlier run kept is untouched until the first write(). A search with `scores` needs every
  /// query, so it keeps no checkpoints. `new_reading` is that of Inputs.
  Outputs(Runtime const& runtime, Arguments const& arguments, Fingerprints& inputs,
          std::vector<Destination> destinations, io::ResultShape shape, bool scores,
          std::string const& new_reading);

  /// How many queries are written.
  std::int64_t done() const { return reached_.queries; }
  /// Whether checkpoints are wanted, and every output is a file.
  bool resumable() const { return keeps_ && !streams_; }
  /// Whether rows have fixed places, so that they need not be written in order.
  bool take_any_order() const { return any_order_; }

  /// HDF5 is laid out before it is written, so a radius search must first count the neighbours of
  /// all queries, unless a checkpoint has their number.
  bool needs_count() const { return counts_first_ && !reached_.neighbours; }
  void set_count(std::int64_t neighbours);

  /// Writes each rank's next rows, which follow those of the lower ranks. All before `batch_end`
  /// are then done.
  void write(io::ResultRows const& mine, std::int64_t batch_end);
  /// Writes each rank's points of one of ResultShape::copies, from its row `first` on.
  void write_copy(std::size_t copy, std::int64_t first, std::string_view points);

  /// Keeps what is done for --resume, whatever happens next. Throws if an input has changed.
  void checkpoint();
  /// Gives the files their names. Throws if an input has changed.
  void commit();

private:
  void take_up_checkpoint(std::string const& new_reading);
  void open_unless_waiting();
  void open();
  void join();
  void make_writers();
  Inspection inspect_kept(std::size_t output, std::vector<io::Span> const& spans);
  void sync();

  Runtime const& runtime_;
  Communicator const& comm_;
  Fingerprints& inputs_;
  std::vector<Destination> destinations_;
  io::ResultShape shape_;
  CheckpointFiles checkpoints_;
  bool keeps_;
  bool streams_ = false;
  bool any_order_ = true;
  bool counts_first_ = false;
  bool resumes_ = false;
  bool opened_ = false;

  std::vector<std::shared_ptr<io::OutputFile>> files_;
  std::vector<std::unique_ptr<io::Writer>> writers_;
  /// Its checksums are of this rank's bytes, and on the leader also of what was there before.
  Checkpoint reached_;
  Stopwatch run_;
};

} // namespace kith::app
