#include "app/checkpoint_files.hpp"

#include "io/output/output_file.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace kith::app {
namespace {

namespace fs = std::filesystem;

/// Up to this much work is dropped with only a note, as when a search is stopped to correct it.
constexpr std::int64_t dispensable_seconds = 300;

bool is_dispensable(std::string const& text) {
  try {
    Checkpoint const checkpoint = Checkpoint::parse(text);
    return checkpoint.version > 1 && checkpoint.seconds < dispensable_seconds;
  } catch (Error const&) {
    return false; // A later Kith may be able to go on from it.
  }
}

} // namespace

std::string checkpoint_path(std::string const& output) {
  std::string const partial = io::temporary_path(output);
  return partial.empty() ? "" : io::final_name(partial) + ".checkpoint";
}

CheckpointFiles::CheckpointFiles(Runtime const& runtime,
                                 std::vector<Destination> const& destinations)
    : runtime_(runtime) {
  for (Destination const& destination : destinations) {
    paths_.push_back(runtime.comm.broadcast(checkpoint_path(destination.path)));
    std::error_code ignored;
    if (runtime.comm.all(!runtime.comm.leads() ||
                         (fs::exists(paths_.back(), ignored) &&
                          fs::exists(io::temporary_path(destination.path), ignored)))) {
      found_.push_back(paths_.back());
    }
  }
}

std::string CheckpointFiles::text_in(std::string const& path) const {
  std::ostringstream text;
  if (runtime_.comm.leads()) {
    text << std::ifstream(path).rdbuf();
  }
  return runtime_.comm.broadcast(text.str());
}

std::string CheckpointFiles::advice() const {
  return fmt::format("To start again, remove {}.", fmt::join(found_, " and "));
}

SharedError CheckpointFiles::refusal(std::string const& reason) const {
  return SharedError(fmt::format("cannot resume: {}. {}", reason, advice()));
}

Checkpoint CheckpointFiles::read(Settings const& search, Fingerprints& inputs) const {
  auto const refuse_if = [&](std::string const& difference) {
    if (!difference.empty()) {
      throw refusal(difference);
    }
  };
  // A kill between two of them leaves the last one the oldest.
  Checkpoint checkpoint;
  for (std::string const& path : found_) {
    std::string const text = text_in(path);
    try {
      checkpoint = Checkpoint::parse(text);
    } catch (Error const& error) {
      throw refusal(path + ": " + error.what());
    }
    refuse_if(checkpoint.compare_with(search, inputs.files()));
  }
  if (checkpoint.version > 1) {
    refuse_if(inputs.compare_with(checkpoint.inputs));
  }
  return checkpoint;
}

void CheckpointFiles::allow_restart(std::string const& reason) const {
  for (std::string const& path : found_) {
    if (!is_dispensable(text_in(path))) {
      throw SharedError(fmt::format("{}: an unfinished search is kept here, and {}. To finish it, "
                                    "run its command with --resume. {}",
                                    path, reason, advice()));
    }
  }
  runtime_.say(fmt::format("note: {}, so a short unfinished search is started again.", reason));
}

void CheckpointFiles::write(Checkpoint const& checkpoint) const {
  runtime_.comm.together([&] {
    if (runtime_.comm.leads()) {
      std::string const text = checkpoint.text();
      for (std::string const& path : paths_) {
        io::OutputFile file(path, io::Opening::create);
        file.write_at(0, text);
        file.commit();
      }
    }
  });
}

void CheckpointFiles::remove() const {
  runtime_.comm.together([&] {
    for (std::string const& path : paths_) {
      if (runtime_.comm.leads() && !path.empty()) {
        std::error_code error;
        fs::remove(io::temporary_path(path), error); // Left by a kill in write().
        if (fs::exists(path, error) && !fs::remove(path, error)) {
          throw Error(fmt::format("{}: cannot remove it: {}.", path, error.message()));
        }
      }
    }
  });
}

} // namespace kith::app
