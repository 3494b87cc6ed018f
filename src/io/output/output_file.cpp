#include "io/output/output_file.hpp"

#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/limits.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

namespace kith::io {
namespace {

/// Whether `path` leads to the file that `descriptor` has open.
bool leads_to(std::string const& path, int descriptor) {
  struct stat named {};
  struct stat opened {};
  return ::stat(path.c_str(), &named) == 0 && ::fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

} // namespace

OutputFile::OutputFile(std::string const& path, Opening opening, std::string temporary)
    : path_(path), name_(path == "-" ? "standard output" : path), opening_(opening),
      temporary_(std::move(temporary)) {
  is_stream() ? open_stream() : open_temporary();
  if (opening == Opening::create) {
    start_afresh();
  }
}

OutputFile::~OutputFile() {
  if (remove_ && leads_to(temporary_, descriptor_.get())) {
    ::unlink(temporary_.c_str());
  }
}

void OutputFile::open_stream() {
  if (opening_ != Opening::join) {
    descriptor_.reset(path_ == "-" || leads_to(path_, STDOUT_FILENO)
                          ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                          : ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (descriptor_.get() < 0) {
      fail_with_errno(name_, "write there");
    }
  }
}

void OutputFile::open_temporary() {
  constexpr int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;
  bool const owns = opening_ != Opening::join;
  std::string const destination = final_name(temporary_);
  struct stat earlier {};
  bool const replaces = owns && ::stat(destination.c_str(), &earlier) == 0;
  if (replaces && ::access(destination.c_str(), W_OK) != 0) {
    fail_with_errno(name_, "replace the file");
  }
  mode_t const mode = replaces ? (earlier.st_mode & 0777) | S_IRUSR | S_IWUSR : 0666;
  int opened = owns ? ::open(temporary_.c_str(), flags | O_CREAT | O_EXCL, mode) : -1;
  bool const made = opened >= 0;
  if (owns && !made && errno != EEXIST) {
    fail_with_errno(name_, "create the file");
  }
  opened = made ? opened : ::open(temporary_.c_str(), flags);
  if (opened < 0) {
    fail_with_errno(name_, "open the unfinished " + temporary_);
  }
  descriptor_.reset(opened);
  // Some parallel file systems have no locks, so only a lock that is held counts as a failure.
  if (owns && ((::flock(opened, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
               !leads_to(temporary_, opened))) {
    fail(name_, "another run is writing this file. Wait for it, or choose another name.");
  }
  if (made && replaces) {
    ::fchmod(opened, mode);
  }
  remove_ = made;
}

void OutputFile::start_afresh() {
  opening_ = Opening::create;
  // A new file rather than an emptied one: a run that no lock kept out then cannot write into it.
  if (!is_stream() && !remove_) {
    if (::unlink(temporary_.c_str()) != 0 && errno != ENOENT) {
      fail_with_errno(name_, "remove the unfinished " + temporary_);
    }
    open_temporary();
    if (!remove_) {
      fail(name_, "another run is writing this file. Wait for it, or choose another name.");
    }
  }
}

void OutputFile::require_own() const {
  if (!is_stream() && opening_ != Opening::join && !leads_to(temporary_, descriptor_.get())) {
    fail(name_, "{} was removed or replaced during the search. Is another run writing it?",
         temporary_);
  }
}

void OutputFile::fail_as_foreign() const {
  fail(name_,
       "the unfinished {} is damaged, or belongs to another search. To start again, remove it.",
       temporary_);
}

void OutputFile::start_with(std::string header) {
  header_ = std::move(header);
  if (is_stream()) {
    header_pending_ = opening_ == Opening::create;
  } else if (opening_ == Opening::create) {
    put(0, header_);
    sync(); // Processes on other nodes are about to read it.
  } else {
    std::string found(header_.size(), '\0');
    if (::pread(descriptor_.get(), found.data(), found.size(), 0) < 0 || found != header_) {
      fail_as_foreign();
    }
  }
}

void OutputFile::reserve(std::int64_t size) {
  if (is_stream() || size == 0) {
    return;
  }
  reserved_ = size;
  if (opening_ != Opening::create) {
    if (::lseek(descriptor_.get(), 0, SEEK_END) != size) {
      fail_as_foreign();
    }
    return;
  }
  // Not posix_fallocate, which writes to every block where the file system cannot reserve.
  bool const refused = ::fallocate(descriptor_.get(), 0, 0, size) != 0 &&
                       (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
  if (refused || ::ftruncate(descriptor_.get(), size) != 0) {
    fail_with_errno(name_, fmt::format("make room for {} bytes", size));
  }
}

void OutputFile::put(std::int64_t offset, std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    auto const done = is_stream() ? ::write(descriptor_.get(), rest.data(), rest.size())
                                  : ::pwrite(descriptor_.get(), rest.data(), rest.size(),
                                             offset + length_of(bytes) - length_of(rest));
    if (done >= 0) {
      rest.remove_prefix(to_size(done));
    } else if (errno == EAGAIN) { // A launcher may hand over a pipe that does not block.
      pollfd writable{descriptor_.get(), POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      fail_with_errno(name_, "write the results");
    }
  }
#ifdef SYNC_FILE_RANGE_WRITE
  // Starts the disk now, so that it works during the search. sync() reports any fault.
  if (!is_stream() && length_of(bytes) >= limits::mebibyte / 2) {
    ::sync_file_range(descriptor_.get(), offset, length_of(bytes), SYNC_FILE_RANGE_WRITE);
  }
#endif
}

void OutputFile::write_at(std::int64_t offset, std::string_view bytes) {
  if (is_stream() && !bytes.empty() && offset != position_) {
    fail(name_, "a pipe or a device takes its rows in order, from one process.");
  }
  if (std::exchange(header_pending_, false)) {
    put(0, header_);
  }
  if (checksum_) {
    *checksum_ ^= checksum_of(length_of(header_) + offset, bytes);
  }
  if (shared_) {
    parts_.write_or_hold(length_of(header_) + offset, bytes,
                         [this](std::int64_t at, std::string_view pages) { put(at, pages); });
  } else {
    put(length_of(header_) + offset, bytes);
  }
  if (!is_stream() || !bytes.empty()) {
    position_ = offset + length_of(bytes);
  }
}

void OutputFile::write_page_parts(std::string_view message) {
  PageParts::write_message(message,
                           [this](std::int64_t at, std::string_view part) { put(at, part); });
}

void OutputFile::take_over() {
  require_own();
  stop_checksum();
  // An NFS client may still hold pages as they were before other nodes wrote to them.
  if (std::exchange(shared_, false)) {
    ::posix_fadvise(descriptor_.get(), 0, 0, POSIX_FADV_DONTNEED);
  }
}

OutputFile& OutputFile::replacement() {
  replacement_.reset(
      new OutputFile(path_, Opening::create, final_name(temporary_).append(replacement_suffix)));
  return *replacement_;
}

void OutputFile::end_at(std::int64_t offset) {
  if (::ftruncate(descriptor_.get(), length_of(header_) + offset) != 0) {
    fail_with_errno(name_, "write the results");
  }
}

void OutputFile::sync() {
  if (!is_stream() && ::fdatasync(descriptor_.get()) != 0 && errno != EINVAL) {
    fail_with_errno(name_, "write the results");
  }
}

void OutputFile::commit() {
  write_at(position_, {}); // The header of a stream that got no rows.
  sync();
  if (is_stream() || opening_ == Opening::join) {
    return;
  }
  require_own();
  if (replacement_) {
    replacement_->commit();
    ::unlink(temporary_.c_str());
  } else if (std::rename(temporary_.c_str(), final_name(temporary_).c_str()) != 0) {
    fail_with_errno(name_, "give the file its name");
  }
  remove_ = false;
  descriptor_.reset(-1);
}

} // namespace kith::io
