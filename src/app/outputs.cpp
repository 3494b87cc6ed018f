#include "app/outputs.hpp"

#include "base/narrow.hpp"
#include "io/output/output_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace kith::app {
namespace {

/// About the most that the leader holds of other ranks' rows on their way to a pipe.
constexpr std::int64_t relayed_bytes = 16 << 20;

/// Where each rank's share starts, and lastly where all end.
std::vector<std::int64_t> starts_of(Communicator const& comm, std::int64_t first,
                                    std::int64_t mine) {
  std::vector<std::int64_t> starts = comm.gathered(mine);
  starts.insert(starts.begin(), first);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

} // namespace

Outputs::Outputs(Runtime const& runtime, std::vector<Destination> const& destinations,
                 io::ResultShape const& shape, Settings const& search, Checkpoints checkpoints)
    : comm_(runtime.comm),
      keeps_(checkpoints != Checkpoints::none), mark_{0, std::vector<std::int64_t>(
                                                             destinations.size())} {
  auto const open = [&](io::Opening opening) {
    for (auto const& [path, content] : destinations) {
      writers_.push_back(io::open_writer(path, content, shape, opening));
      if (comm_.size() > 1 && !writers_.back()->file().is_stream()) {
        writers_.back()->file().share();
      }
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
  auto const rank = narrow<std::size_t>(comm_.rank());
  for (std::size_t at = 0; at < writers_.size(); ++at) {
    io::Writer& writer = *writers_[at];
    if (writer.placement() == io::Placement::by_row) {
      comm_.together([&] { writer.write(mine); });
    } else if (writer.placement() == io::Placement::by_count) {
      auto const starts =
          starts_of(comm_, mark_.bytes[at], mine.count > 0 ? mine.offsets[mine.count] : 0);
      comm_.together([&] { writer.write_after(starts[rank], mine); });
      mark_.bytes[at] = starts.back();
    } else {
      std::string bytes;
      comm_.together([&] { bytes = writer.encode(mine); });
      auto const starts = starts_of(comm_, mark_.bytes[at], narrow<std::int64_t>(bytes.size()));
      if (writer.placement() == io::Placement::in_order) {
        relay(writer, starts, std::move(bytes));
      } else {
        comm_.together([&] { writer.write_at(starts[rank], bytes); });
      }
      mark_.bytes[at] = starts.back();
    }
    exchange_page_parts(writer.file());
  }
  mark_.queries = batch_end;
}

void Outputs::write_copy(std::size_t copy, std::int64_t first, std::string_view points) {
  comm_.together([&] { writers_.front()->write_copy(copy, first, points); });
  exchange_page_parts(writers_.front()->file());
}

/// The leader writes every rank's bytes. It takes those of a few ranks at a time, so that it never
/// holds the whole batch.
void Outputs::relay(io::Writer& writer, std::vector<std::int64_t> const& starts,
                    std::string bytes) {
  auto const ranks = narrow<std::size_t>(comm_.size());
  auto const rank = narrow<std::size_t>(comm_.rank());
  comm_.together([&] {
    if (comm_.leads()) {
      writer.write_at(starts.front(), bytes);
    }
  });
  for (std::size_t first = 1, end = 1; first < ranks; first = end) {
    while (end < ranks && starts[end] - starts[first] < relayed_bytes) {
      ++end;
    }
    std::vector<std::string> messages(ranks);
    if (first <= rank && rank < end) {
      messages.front().swap(bytes);
    }
    messages = comm_.exchanged(messages);
    comm_.together([&] {
      for (std::size_t from = first; comm_.leads() && from < end; ++from) {
        writer.write_at(starts[from], messages[from]);
      }
    });
  }
}

void Outputs::exchange_page_parts(io::OutputFile& file) {
  if (comm_.size() > 1 && !file.is_stream()) {
    std::vector<std::string> messages;
    comm_.together([&] { messages = file.take_page_parts(comm_.size()); });
    messages = comm_.exchanged(messages);
    comm_.together([&] {
      for (std::string const& message : messages) {
        file.write_page_parts(message);
      }
    });
  }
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
