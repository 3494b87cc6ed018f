#include "app/outputs.hpp"

#include "io/output/format.hpp"

#include <fmt/core.h>

#include <cmath>

namespace kith::app {

Outputs::Outputs(Runtime const& runtime, Arguments const& arguments, Fingerprints& inputs,
                 std::vector<Destination> destinations, io::ResultShape shape, bool scores,
                 std::string const& new_reading)
    : runtime_(runtime), comm_(runtime.comm), inputs_(inputs),
      destinations_(std::move(destinations)), shape_(std::move(shape)),
      checkpoints_(runtime, destinations_), keeps_(!scores) {
  reached_.search = identity_of(arguments, shape_.distance_type);
  reached_.outputs.resize(destinations_.size());
  comm_.together([&] {
    for (auto const& [path, content] : destinations_) {
      io::Placement const placement = io::placement_of(path, content, shape_);
      streams_ = streams_ || placement == io::Placement::in_order;
      any_order_ = any_order_ && placement == io::Placement::by_row;
      counts_first_ = counts_first_ || placement == io::Placement::by_count;
    }
    if (arguments.resume && keeps_ && streams_) {
      throw Error("--resume needs results that go to files. Give --out FILE.");
    }
    for (std::size_t at = 0; comm_.leads() && at < destinations_.size(); ++at) {
      files_.push_back(std::make_shared<io::OutputFile>(destinations_[at].path, io::Opening::lock));
    }
  });

  if (arguments.resume && scores) {
    runtime.say("note: scores need every query, so this run keeps no checkpoints.");
  }
  if (arguments.resume && keeps_ && checkpoints_.complete()) {
    take_up_checkpoint(new_reading);
  } else if (checkpoints_.found()) {
    checkpoints_.allow_restart(!arguments.resume ? "--resume is not given"
                               : scores          ? "scores cannot be resumed"
                                                 : "another output has no checkpoint");
  }
  open_unless_waiting();
}

void Outputs::take_up_checkpoint(std::string const& new_reading) {
  Settings search = reached_.search;
  reached_ = checkpoints_.read(search, inputs_);
  reached_.search = std::move(search);
  if (reached_.version == 1 && !new_reading.empty()) {
    throw checkpoints_.refusal(
        "an earlier Kith began this search, and the rules have changed for " + new_reading);
  }
  if (reached_.queries < 0 || reached_.queries > shape_.queries ||
      reached_.outputs.size() != destinations_.size()) {
    throw checkpoints_.refusal("the checkpoint is damaged");
  }
  resumes_ = true;
  join();
  // Before any library reads a header that may be damaged.
  for (std::size_t at = 0; reached_.version > 1 && at < files_.size(); ++at) {
    KeptOutput const& kept = reached_.outputs[at];
    if (inspect_kept(at, kept.spans).checksum != kept.checksum) {
      throw checkpoints_.refusal(files_[at]->temporary() + " is damaged");
    }
  }
}

void Outputs::set_count(std::int64_t neighbours) {
  reached_.neighbours = neighbours;
  open_unless_waiting();
}

/// Opening early finds a full disk before the search. But a run that replaces kept work waits for
/// its first rows, by when every input has been read and found good.
void Outputs::open_unless_waiting() {
  if (!needs_count() && (resumes_ || !checkpoints_.found())) {
    open();
  }
}

void Outputs::open() {
  if (std::exchange(opened_, true)) {
    return;
  }
  if (counts_first_) {
    shape_.neighbours = reached_.neighbours;
  }
  if (!resumes_) {
    // Before the files are emptied, or a kill could leave a checkpoint for rows that are gone.
    checkpoints_.remove();
    comm_.together([&] {
      for (auto const& file : files_) {
        file->start_afresh();
      }
      make_writers();
    });
    join();
  }
  comm_.together([&] { make_writers(); });

  for (std::size_t at = 0; at < files_.size() && resumable(); ++at) {
    KeptOutput& kept = reached_.outputs[at];
    if (!resumes_ || reached_.version == 1) {
      Inspection const found = inspect_kept(at, writers_[at]->finished(done(), kept.length));
      if (resumes_ && writers_[at]->placement() == io::Placement::by_offset && !found.lines) {
        throw checkpoints_.refusal(files_[at]->temporary() + " is damaged");
      }
      kept.checksum = found.checksum;
    }
    kept.checksum = comm_.leads() ? kept.checksum : 0;
    files_[at]->start_checksum(kept.checksum);
  }
  if (resumes_) {
    runtime_.say(fmt::format("resuming with {} of {} queries done.", done(), shape_.queries));
  }
}

void Outputs::join() {
  comm_.together([&] {
    for (std::size_t at = 0; at < destinations_.size(); ++at) {
      if (!comm_.leads()) {
        files_.push_back(
            std::make_shared<io::OutputFile>(destinations_[at].path, io::Opening::join));
      }
      if (comm_.size() > 1 && !files_[at]->is_stream()) {
        files_[at]->share();
      }
    }
  });
}

void Outputs::make_writers() {
  for (std::size_t at = writers_.size(); at < files_.size(); ++at) {
    writers_.push_back(io::open_writer(files_[at], destinations_[at].content, shape_));
  }
}

Inspection Outputs::inspect_kept(std::size_t output, std::vector<io::Span> const& spans) {
  Inspection const found = inspect(comm_, *files_[output], spans);
  if (!found.complete) {
    throw checkpoints_.refusal(files_[output]->temporary() + " is damaged: it is cut short");
  }
  return found;
}

void Outputs::write(io::ResultRows const& mine, std::int64_t batch_end) {
  if (streams_ || !opened_) { // Neither rows in a pipe nor work that is dropped come back.
    inputs_.require_unchanged();
  }
  open();
  for (std::size_t at = 0; at < writers_.size(); ++at) {
    KeptOutput& kept = reached_.outputs[at];
    if (batch_end == shape_.queries) { // No checkpoint follows the last rows.
      files_[at]->stop_checksum();
    }
    kept.length = write_rows(comm_, *writers_[at], *files_[at], kept.length, mine);
    if (batch_end > done()) { // Otherwise the files hold rows beyond those that are done.
      kept.checksum = files_[at]->checksum();
    }
  }
  reached_.queries = batch_end;
}

void Outputs::write_copy(std::size_t copy, std::int64_t first, std::string_view points) {
  open();
  comm_.together([&] { writers_.front()->write_copy(copy, first, points); });
  exchange_page_parts(comm_, *files_.front());
}

void Outputs::sync() {
  comm_.together([&] {
    for (auto const& file : files_) {
      file->sync();
      file->require_own();
    }
  });
  inputs_.require_unchanged();
}

void Outputs::checkpoint() {
  if (!opened_) { // The one that it resumes from still holds.
    return;
  }
  sync();
  Checkpoint now = reached_;
  now.inputs = inputs_.files();
  now.seconds += std::lround(run_.seconds());
  for (std::size_t at = 0; at < files_.size(); ++at) {
    KeptOutput& kept = now.outputs[at];
    kept.spans = writers_[at]->finished(done(), kept.length);
    kept.checksum = combined_checksum(comm_, kept.checksum);
    files_[at]->keep();
  }
  checkpoints_.write(now);
}

void Outputs::commit() {
  open();
  sync();
  comm_.together([&] {
    for (std::size_t at = 0; comm_.leads() && at < files_.size(); ++at) {
      if (resumes_ && writers_[at]->placement() == io::Placement::by_offset) {
        // Beyond its checkpoint, the earlier run may have written longer rows from a changed input.
        files_[at]->end_at(reached_.outputs[at].length);
      }
      writers_[at]->finish();
    }
    for (std::size_t at = 0; comm_.leads() && at < files_.size(); ++at) {
      writers_[at]->commit();
    }
  });
  checkpoints_.remove();
}

} // namespace kith::app
