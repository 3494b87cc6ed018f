#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/input_file.hpp"
#include "io/limits.hpp"

#include <zlib.h>

#include <deque>
#include <new>
#include <optional>
#include <vector>

namespace kith::io {
namespace {

constexpr std::int64_t span_bytes = 4 * limits::mebibyte;
/// A file of up to this many spans, such as MNIST, stays in memory and is inflated only once.
constexpr std::size_t resident_spans = 16;

/// A position in a gzip file, with the window that inflating from there needs.
class Inflater {
public:
  /// A zip archive's data is `bare`, with no header or checksum.
  explicit Inflater(bool bare) : kind_(bare ? "deflated" : "gzip") {
    check(inflateInit2(&stream_, bare ? -MAX_WBITS : MAX_WBITS + 16));
  }
  Inflater(Inflater const& other)
      : kind_(other.kind_), offset_(other.offset_), in_member_(other.in_member_) {
    check(inflateCopy(&stream_, &other.stream_));
  }
  Inflater& operator=(Inflater const&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::int64_t offset() const { return offset_; }

  /// The next span, which is short only at the end of the file.
  std::string next_span(InputFile& file) {
    std::string span(span_bytes, '\0');
    stream_.next_out = reinterpret_cast<Bytef*>(span.data());
    stream_.avail_out = span_bytes;
    while (stream_.avail_out > 0 && (in_member_ || offset_ < file.size())) {
      std::string input = file.read(offset_, std::min<std::int64_t>(file.size() - offset_, 65536));
      stream_.next_in = reinterpret_cast<Bytef*>(input.data());
      stream_.avail_in = static_cast<uInt>(input.size());
      int const status = inflate(&stream_, Z_NO_FLUSH);
      offset_ += length_of(input) - stream_.avail_in;
      in_member_ = status != Z_STREAM_END;
      if (!in_member_) {
        inflateReset(&stream_); // Another member may follow, as in `cat a.gz b.gz`.
      } else if (status == Z_BUF_ERROR) {
        fail(file.path(), "the {} data is cut short. Copy or write it again.", kind_);
      } else if (status != Z_OK) {
        fail(file.path(), "this is not {} data, or it is damaged ({}).", kind_,
             stream_.msg != nullptr ? stream_.msg : zError(status));
      }
    }
    span.resize(span.size() - stream_.avail_out);
    return span;
  }

private:
  static void check(int status) {
    if (status != Z_OK) {
      throw std::bad_alloc();
    }
  }

  char const* kind_;
  mutable z_stream stream_{}; // inflateCopy only reads its source, but does not say so.
  std::int64_t offset_ = 0;
  bool in_member_ = false;
};

/// Inflates the file once to learn its size, and keeps the state at the start of each span
/// (1% of the span), from which that span can be inflated again.
class GzipFile final : public InputFile {
public:
  /// Bare data comes with its checksum.
  GzipFile(Input compressed, std::optional<std::uint32_t> checksum)
      : InputFile(compressed->path()), compressed_(std::move(compressed)) {
    Inflater inflater(checksum.has_value());
    uLong found = 0;
    do {
      if (std::max(size_, compressed_->size()) > limits::gzip_bytes ||
          limits::expands_too_far(inflater.offset(), size_)) {
        fail(path(), "this expands past the limit for {}.",
             checksum ? "compressed arrays. Save it with numpy.savez"
                      : "gzip files. Unpack it with gunzip");
      }
      starts_.push_back(inflater);
      if (!random_access()) {
        spans_.clear();
      }
      spans_.push_back(inflater.next_span(*compressed_));
      size_ += length_of(spans_.back());
      if (checksum) {
        found = crc32_z(found, reinterpret_cast<Bytef const*>(spans_.back().data()),
                        spans_.back().size());
      }
    } while (length_of(spans_.back()) == span_bytes);
    if (found != checksum.value_or(0)) {
      fail(path(), "the data is damaged: its checksum is wrong. Copy or write it again.");
    }
    first_held_ = starts_.size() - spans_.size();
  }

  std::int64_t size() const override { return size_; }
  bool random_access() const override { return starts_.size() <= resident_spans; }

private:
  void copy(std::int64_t offset, std::int64_t count, char* out) override {
    for (std::int64_t const end = offset + count; offset < end;) {
      std::int64_t const within = offset % span_bytes;
      auto const part = std::min(end - offset, span_bytes - within);
      std::string const& bytes = span(to_size(offset / span_bytes));
      if (length_of(bytes) < within + part) {
        fail(path(), "the file changed while it was read.");
      }
      out = std::copy_n(bytes.data() + within, part, out);
      offset += part;
    }
  }

  std::string const& span(std::size_t number) {
    if (number < first_held_ || number >= first_held_ + spans_.size()) {
      spans_.front() = Inflater(starts_[number]).next_span(*compressed_);
      first_held_ = number;
    }
    return spans_[number - first_held_];
  }

  Input compressed_;
  std::deque<Inflater> starts_;    // A z_stream must not move.
  std::vector<std::string> spans_; ///< All of them, or the one used last.
  std::size_t first_held_ = 0;
  std::int64_t size_ = 0;
};

} // namespace

Input open_gzip(Input compressed) {
  return std::make_shared<GzipFile>(std::move(compressed), std::nullopt);
}

Input open_deflated(Input compressed, std::uint32_t checksum) {
  return std::make_shared<GzipFile>(std::move(compressed), checksum);
}

} // namespace kith::io
