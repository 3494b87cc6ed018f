#pragma once

#include "app/checkpoint.hpp"
#include "app/runtime.hpp"
#include "app/search_files.hpp"

namespace kith::app {

/// Empty for an output that cannot be resumed: a pipe, a device or standard output.
std::string checkpoint_path(std::string const& output);

/// The checkpoints of a search. Each output has a copy beside it, so that another run that takes
/// over one of them cannot go unnoticed. Calls are collective.
class CheckpointFiles {
public:
  /// Looks for them. Do so before taking the locks, which makes unfinished outputs.
  CheckpointFiles(Runtime const& runtime, std::vector<Destination> const& destinations);

  /// Whether an earlier run left any, beside its unfinished output.
  bool found() const { return !found_.empty(); }
  /// Whether it left all.
  bool complete() const { return found() && found_ == paths_; }

  /// Throws a refusal() unless they are of this search and these inputs.
  Checkpoint read(Settings const& search, Fingerprints& inputs) const;
  /// Throws if starting again would drop more than a few minutes' work.
  void allow_restart(std::string const& reason) const;
  SharedError refusal(std::string const& reason) const;

  /// Replaces each in one step. The rows must be on the disk already.
  void write(Checkpoint const& checkpoint) const;
  void remove() const;

private:
  /// The leader's copy, on every rank.
  std::string text_in(std::string const& path) const;
  std::string advice() const;

  Runtime const& runtime_;
  std::vector<std::string> paths_;
  std::vector<std::string> found_;
};

} // namespace kith::app
