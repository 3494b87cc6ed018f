// A CRC is linear, so the pieces of a file can add their terms in any order, each byte once.

#include "io/basics.hpp"
#include "io/digest.hpp"
#include "io/failure.hpp"
#include "io/input_file.hpp"

#include <zlib.h>

#include <map>
#include <mutex>

namespace kith::io {
namespace {

class CheckedFile final : public InputFile {
public:
  CheckedFile(Input file, std::uint32_t checksum)
      : InputFile(file->path()), file_(std::move(file)), unread_{{file_->size(), 0}},
        left_(file_->size()), difference_(checksum) {}

  std::int64_t size() const override { return file_->size(); }
  bool random_access() const override { return file_->random_access(); }

private:
  void copy(std::int64_t offset, std::int64_t count, char* out) override {
    file_->read(offset, count, out);
    uLong term = 0;
    std::int64_t added = 0;
    for (Span const span : take_unread(offset, offset + count)) {
      uLong const own = crc32_z(0, reinterpret_cast<Bytef const*>(out + (span.offset - offset)),
                                to_size(span.count));
      term ^= crc32_combine(own, 0, size() - span.offset - span.count);
      added += span.count;
    }
    std::lock_guard const lock(mutex_);
    difference_ ^= term;
    left_ -= added;
    if (left_ == 0 && difference_ != 0) {
      fail(path(), "the array is damaged: its checksum is wrong. Copy or write it again.");
    }
  }

  /// The parts of a range that no earlier read has had.
  std::vector<Span> take_unread(std::int64_t first, std::int64_t end) {
    std::lock_guard const lock(mutex_);
    std::vector<Span> taken;
    for (auto gap = unread_.upper_bound(first); gap != unread_.end() && gap->second < end;) {
      std::int64_t const from = std::max(first, gap->second);
      taken.push_back({from, std::min(end, gap->first) - from});
      if (gap->second < first) {
        unread_.emplace(first, gap->second);
      }
      gap->second = end;
      gap = gap->first > end ? unread_.end() : unread_.erase(gap);
    }
    return taken;
  }

  Input file_;
  std::mutex mutex_;
  std::map<std::int64_t, std::int64_t> unread_; ///< The start of each run of bytes, by its end.
  std::int64_t left_;                           ///< Bytes whose terms are still to be added.
  uLong difference_;
};

} // namespace

Input with_checksum(Input file, std::uint32_t checksum) {
  return std::make_shared<CheckedFile>(std::move(file), checksum);
}

} // namespace kith::io
