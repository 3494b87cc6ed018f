#include "app/outputs.hpp"

#include "base/narrow.hpp"
#include "base/partition.hpp"
#include "distributed/transfers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kith::app {

Outputs::Outputs(Runtime const& runtime, std::vector<Destination> const& destinations,
                 io::ResultShape const& shape, Settings const& search, Checkpoints checkpoints)
    : comm_(runtime.comm),
      keeps_(checkpoints != Checkpoints::none), mark_{0, std::vector<std::int64_t>(
                                                             destinations.size())} {
  auto const open = [&](io::Opening opening) {
    for (auto const& [path, content] : destinations) {
      writers_.push_back(io::open_writer(path, content, shape, opening));
    }
  };
  comm_.together([&] {
    if (comm_.leads()) {
      for (Destination const& destination : destinations) {
        checkpoints_.emplace_back(destination.path, search);
      }
      open(prepare(runtime, checkpoints == Checkpoints::resume, shape.queries));
    }
  });
  comm_.together([&] {
    if (!comm_.leads()) {
      open(io::Opening::join);
    }
  });
  mark_.queries = comm_.reduced(mark_.queries, Reduction::maximum);
  comm_.reduce(mark_.bytes, Reduction::maximum);
}

/// Takes up the checkpoints, or clears them away.
io::Opening Outputs::prepare(Runtime const& runtime, bool resume, std::int64_t queries) {
  auto const found = narrow<std::size_t>(std::count_if(
      checkpoints_.begin(), checkpoints_.end(), [](auto const& one) { return one.exists(); }));
  if (resume && found == checkpoints_.size()) {
    // A kill between two of them leaves the last one the oldest.
    for (Checkpoint const& checkpoint : checkpoints_) {
      mark_ = checkpoint.read(queries, checkpoints_.size());
    }
    runtime.say(fmt::format("resuming with {} of {} queries done.", mark_.queries, queries));
    return io::Opening::resume;
  }
  if (resume && std::any_of(checkpoints_.begin(), checkpoints_.end(),
                            [](auto const& one) { return one.path().empty(); })) {
    throw Error("--resume needs results that go to files. Give --out FILE.");
  }
  if (found > 0) {
    runtime.say(resume ? "note: an output has no checkpoint, so the search starts again."
                       : "note: without --resume, an unfinished search is started again.");
  }
  // Before the files are emptied, or a kill could leave a checkpoint for rows that are gone.
  for (Checkpoint const& checkpoint : checkpoints_) {
    checkpoint.remove();
  }
  return io::Opening::create;
}

bool Outputs::resumable() const {
  return keeps_ && std::none_of(writers_.begin(), writers_.end(), [](auto const& writer) {
           return writer->placement() == io::Placement::in_order;
         });
}

bool Outputs::take_any_order() const {
  return std::all_of(writers_.begin(), writers_.end(), [](auto const& writer) {
    return writer->placement() == io::Placement::by_row;
  });
}

void Outputs::write(io::ResultRows const& mine, std::int64_t batch_end) {
  for (std::size_t at = 0; at < writers_.size(); ++at) {
    io::Writer& writer = *writers_[at];
    if (writer.placement() == io::Placement::by_row) {
      comm_.together([&] { writer.write(mine); });
    } else if (writer.placement() == io::Placement::by_count) {
      Partition const places(comm_.gathered(mine.count > 0 ? mine.offsets[mine.count] : 0));
      comm_.together(
          [&] { writer.write_after(mark_.bytes[at] + places[comm_.rank()].first, mine); });
      mark_.bytes[at] += places.whole().count;
    } else {
      mark_.bytes[at] += write_encoded(writer, mark_.bytes[at], mine);
    }
  }
  mark_.queries = batch_end;
}

/// Returns the bytes of all ranks.
std::int64_t Outputs::write_encoded(io::Writer& writer, std::int64_t offset,
                                    io::ResultRows const& mine) {
  std::string bytes;
  comm_.together([&] { bytes = writer.encode(mine); });
  Partition const places(comm_.gathered(narrow<std::int64_t>(bytes.size())));
  bool const relayed = writer.placement() == io::Placement::in_order;
  comm_.together([&] {
    if (!relayed || comm_.leads()) {
      writer.write_at(offset + places[comm_.rank()].first, bytes);
    }
  });
  // One rank at a time, so that the leader never holds the whole batch.
  for (int rank = 1; relayed && rank < comm_.size(); ++rank) {
    Transfers transfers(comm_);
    if (comm_.leads()) {
      bytes.resize(narrow<std::size_t>(places[rank].count));
      transfers.receive(rank, bytes.data(), places[rank].count);
    } else if (comm_.rank() == rank) {
      transfers.send(0, bytes.data(), places[rank].count);
    }
    transfers.wait();
    comm_.together([&] {
      if (comm_.leads()) {
        writer.write_at(offset + places[rank].first, bytes);
      }
    });
  }
  return places.whole().count;
}

void Outputs::sync() {
  comm_.together([&] {
    for (auto const& writer : writers_) {
      writer->sync();
    }
  });
}

void Outputs::checkpoint() {
  sync();
  comm_.together([&] {
    for (std::size_t at = 0; at < checkpoints_.size(); ++at) {
      checkpoints_[at].write(mark_);
      writers_[at]->keep();
    }
  });
}

void Outputs::discard() {
  comm_.together([&] {
    for (Checkpoint const& checkpoint : checkpoints_) {
      checkpoint.remove_with_output();
    }
  });
}

void Outputs::commit() {
  sync();
  comm_.together([&] {
    for (std::size_t at = 0; at < checkpoints_.size(); ++at) {
      writers_[at]->commit();
    }
    for (Checkpoint const& checkpoint : checkpoints_) {
      checkpoint.remove();
    }
  });
}

} // namespace kith::app
