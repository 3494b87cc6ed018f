#include "io/input_file.hpp"

#include "io/basics.hpp"
#include "io/descriptor.hpp"
#include "io/failure.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

namespace kith::io {
namespace {

class PlainFile final : public InputFile {
public:
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  explicit PlainFile(std::string const& path)
      : InputFile(path), descriptor_(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    struct stat status {};
    if (descriptor_.get() < 0 || ::fstat(descriptor_.get(), &status) != 0) {
      fail_with_errno(path, "open the file");
    }
    if (S_ISDIR(status.st_mode)) {
      fail(path, "this is a directory. Name a file in it.");
    }
    if (!S_ISREG(status.st_mode)) {
      fail(path, "a pipe or a device cannot be read in slices. Save the data to a file.");
    }
    size_ = status.st_size;
  }

  std::int64_t size() const override { return size_; }
  bool random_access() const override { return true; }

private:
  void copy(std::int64_t offset, std::int64_t count, char* out) override {
    for (std::int64_t done = 0; done < count;) {
      auto const got = ::pread(descriptor_.get(), out + done, to_size(count - done), offset + done);
      if (got == 0) {
        fail(path(), "the file became shorter while it was read.");
      }
      if (got < 0 && errno != EINTR) {
        fail_with_errno(path(), "read the file");
      }
      done += std::max<std::int64_t>(got, 0);
    }
  }

  Descriptor descriptor_;
  std::int64_t size_ = 0;
};

class Part final : public InputFile {
public:
  Part(Input file, std::string path, std::int64_t offset, std::int64_t count)
      : InputFile(std::move(path)), file_(std::move(file)), offset_(offset), size_(count) {}

  std::int64_t size() const override { return size_; }
  bool random_access() const override { return file_->random_access(); }

private:
  void copy(std::int64_t offset, std::int64_t count, char* out) override {
    file_->read(offset_ + offset, count, out);
  }

  Input file_;
  std::int64_t offset_;
  std::int64_t size_;
};

} // namespace

Input part_of(Input file, std::string path, std::int64_t offset, std::int64_t count) {
  return std::make_shared<Part>(std::move(file), std::move(path), offset, count);
}

void InputFile::require(std::int64_t offset, std::int64_t count) const {
  if (offset < 0 || count < 0 || count > size() - offset) {
    fail(path_, "the file is cut short after {} bytes. Copy or write it again.", size());
  }
}

void InputFile::read(std::int64_t offset, std::int64_t count, void* out) {
  require(offset, count);
  copy(offset, count, static_cast<char*>(out));
}

std::string InputFile::read(std::int64_t offset, std::int64_t count) {
  require(offset, count);
  std::string bytes(to_size(count), '\0');
  copy(offset, count, bytes.data());
  return bytes;
}

Input open_input(std::string const& path) {
  Input file = std::make_shared<PlainFile>(path);
  if (file->size() > 0 && ends_with(lower_case(path), ".gz")) {
    file = open_gzip(file);
  }
  if (file->size() == 0) {
    fail(path, "the file is empty.");
  }
  return file;
}

} // namespace kith::io
