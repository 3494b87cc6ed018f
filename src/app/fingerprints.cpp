#include "app/fingerprints.hpp"

#include "base/narrow.hpp"
#include "io/basics.hpp"
#include "io/descriptor.hpp"
#include "io/digest.hpp"
#include "io/parallel.hpp"
#include "io/reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <sstream>

namespace kith::app {
namespace {

/// A file's hash is the sum of its blocks', whoever hashed them. Checkpoints depend on this size.
constexpr std::int64_t block_bytes = 4 << 20;

/// A file that is not there gets zeros, and is left to its reader to report.
Fingerprint stamped(Fingerprint file) {
  std::string const path = io::file_of(file.path);
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    // An NFS client answers stat() from its cache, but asks the server on open().
    io::Descriptor const opened(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    ::fstat(opened.get(), &status);
  }
  file.bytes = status.st_size;
  file.modified = fmt::format("{}.{:09}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  file.stamp =
      fmt::format("{}@{}.{:09}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  return file;
}

bool untouched(Fingerprint const& before, Fingerprint const& now) {
  return before.bytes == now.bytes && before.modified == now.modified && before.stamp == now.stamp;
}

/// The part of a name that decides how the bytes are read: the extension and any dataset.
std::string kind_of(std::string const& path) {
  std::string const file = io::file_of(path);
  std::filesystem::path const name = io::lower_case(file);
  return (name.extension() == ".gz" ? name.stem() : name).extension().string() +
         path.substr(file.size());
}

} // namespace

Fingerprints::Fingerprints(Communicator const& comm, Arguments const& arguments) : comm_(comm) {
  for (std::string const& path : arguments.references) {
    files_.push_back({"--ref", path});
  }
  for (std::string const& path : arguments.queries) {
    files_.push_back({"--query", path});
  }
  for (auto const& [option, path] : arguments.files()) {
    if (!path.empty()) {
      files_.push_back({option, path});
    }
  }
  std::string stamps;
  for (std::size_t at = 0; comm.leads() && at < files_.size(); ++at) {
    Fingerprint const file = stamped(files_[at]);
    stamps += fmt::format("{} {} {}\n", file.bytes, file.modified, file.stamp);
  }
  std::istringstream lines(comm.broadcast(stamps));
  for (Fingerprint& file : files_) {
    lines >> file.bytes >> file.modified >> file.stamp;
  }
}

void Fingerprints::require_unchanged() const {
  // The first collective call makes the leader wait until every rank has finished reading.
  comm_.together([] {});
  comm_.together([&] {
    for (Fingerprint const& file : files_) {
      if (comm_.leads() && !untouched(file, stamped(file))) {
        throw Error(fmt::format("{}: the file changed during the search. Run it again once "
                                "nothing writes to the file.",
                                io::file_of(file.path)));
      }
    }
  });
}

bool Fingerprints::all_hashed() const {
  return std::all_of(files_.begin(), files_.end(),
                     [](Fingerprint const& file) { return file.hashed == file.bytes; });
}

void Fingerprints::hash_in_spare_time() {
  constexpr double fraction = 0.03;
  constexpr double least = 0.05; // So that the first checkpoint knows small files in full.
  constexpr double most = 10;    // So that a stop signal is heard.
  hash_for(std::min(least + fraction * run_.seconds() - hashing_seconds_, most));
}

void Fingerprints::hash_for(double seconds) {
  std::vector<Fingerprint*> all(files_.size());
  std::transform(files_.begin(), files_.end(), all.begin(), [](auto& file) { return &file; });
  // The smallest first, since only a file that is hashed to its end may be touched.
  std::stable_sort(all.begin(), all.end(),
                   [](auto const* one, auto const* other) { return one->bytes < other->bytes; });
  timed(hashing_seconds_, [&] { hash(all, seconds); });
}

void Fingerprints::hash(std::vector<Fingerprint*> const& files, double seconds) {
  Stopwatch const watch;
  // Rounds start small, in case the file system is slow, and grow to keep many threads busy.
  for (std::int64_t each = 1;; each = std::min<std::int64_t>(2 * each, 32)) {
    std::vector<std::pair<Fingerprint*, io::Span>> blocks;
    for (Fingerprint* const file : files) {
      for (auto at = file->hashed; at < file->bytes && io::length_of(blocks) < each * comm_.size();
           at += block_bytes) {
        blocks.emplace_back(file, io::Span{at, std::min(block_bytes, file->bytes - at)});
      }
    }
    if (blocks.empty() || !comm_.all(watch.seconds() < seconds)) {
      return;
    }
    std::vector<std::int64_t> hashes(blocks.size());
    std::int64_t const first = each * comm_.rank();
    comm_.together([&] {
      io::run_tasks(std::min(each, io::length_of(blocks) - first), true, [&](std::int64_t task) {
        auto const at = narrow<std::size_t>(first + task);
        auto const& [file, span] = blocks[at];
        hashes[at] = static_cast<std::int64_t>(io::hash_of(io::file_of(file->path), span));
      });
    });
    comm_.reduce(hashes, Reduction::sum);
    for (std::size_t at = 0; at < blocks.size(); ++at) {
      blocks[at].first->hash += static_cast<std::uint64_t>(hashes[at]);
      blocks[at].first->hashed += blocks[at].second.count;
    }
  }
}

std::string Fingerprints::compare_with(std::vector<Fingerprint> const& earlier) {
  if (earlier.size() != files_.size()) {
    return fmt::format("there were {} input files, and are now {}", earlier.size(), files_.size());
  }
  auto const changed = [](Fingerprint const& file) {
    return fmt::format("the contents of {} {} have changed", file.option, file.path);
  };
  std::vector<Fingerprint*> touched;
  for (std::size_t at = 0; at < files_.size(); ++at) {
    Fingerprint const& before = earlier[at];
    Fingerprint& now = files_[at];
    if (before.option != now.option || kind_of(before.path) != kind_of(now.path)) {
      return fmt::format("{} {} is now {} {}", before.option, before.path, now.option, now.path);
    }
    if (before.bytes != now.bytes) {
      return changed(now);
    }
    if (untouched(before, now)) {
      now.hashed = before.hashed;
      now.hash = before.hash;
    } else if (before.hashed == before.bytes) {
      touched.push_back(&now);
    } else {
      return fmt::format("{} {} may have changed, and the search ended before all of it was hashed",
                         now.option, now.path);
    }
  }
  hash(touched, std::numeric_limits<double>::infinity());
  auto const differing =
      std::mismatch(files_.begin(), files_.end(), earlier.begin(),
                    [](auto const& now, auto const& before) { return now.hash == before.hash; });
  return differing.first == files_.end() ? "" : changed(*differing.first);
}

} // namespace kith::app
