#pragma once

#include "io/descriptor.hpp"
#include "io/output/pages.hpp"
#include "io/writer.hpp"

namespace kith::io {

constexpr std::string_view temporary_suffix = ".partial";
/// That of OutputFile::replacement(). final_name() takes either.
constexpr std::string_view replacement_suffix = ".packing";
static_assert(replacement_suffix.size() == temporary_suffix.size());

inline std::string final_name(std::string const& temporary) {
  return temporary.substr(0, temporary.size() - temporary_suffix.size());
}

/// The bytes of an output: a temporary file that commit() renames, or else a stream.
class OutputFile {
public:
  OutputFile(std::string const& path, Opening opening)
      : OutputFile(path, opening, temporary_path(path)) {}
  ~OutputFile();
  OutputFile(OutputFile const&) = delete;
  OutputFile& operator=(OutputFile const&) = delete;

  /// Replaces a locked file by an empty one, as Opening::create does.
  void start_afresh();

  std::string const& path() const { return path_; }
  /// The name for messages.
  std::string const& name() const { return name_; }
  Opening opening() const { return opening_; }
  /// A pipe, a device or standard output, which takes its bytes in order.
  bool is_stream() const { return temporary_.empty(); }
  std::string const& temporary() const { return temporary_; }

  /// Puts `header` first. A stream gets it only with its first bytes, so a failed search writes
  /// nothing. A file that is joined or resumed must have it already.
  void start_with(std::string header);
  /// Claims the disk space for `size` bytes now. A file that is joined or resumed must have it.
  void reserve(std::int64_t size);
  std::int64_t header_bytes() const { return static_cast<std::int64_t>(header_.size()); }
  /// The size of a file whose space is claimed.
  std::int64_t reserved() const { return reserved_; }
  /// `offset` counts from the end of the header.
  void write_at(std::int64_t offset, std::string_view bytes);
  /// Where the last write_at() ended.
  std::int64_t position() const { return position_; }

  /// From now on other processes write this file too. write_at() then holds back the parts of
  /// pages, which all must exchange before they sync().
  void share() { shared_ = true; }
  std::vector<std::string> take_page_parts(int processes) { return parts_.take(processes); }
  void write_page_parts(std::string_view message);

  /// From now on write_at() adds its bytes to this checksum, as in checksum_of().
  void start_checksum(std::uint32_t earlier) { checksum_ = earlier; }
  void stop_checksum() { checksum_.reset(); }
  std::uint32_t checksum() const { return checksum_.value_or(0); }
  /// As read_span().
  void read(Span span, std::function<void(std::int64_t, std::string_view)> const& take) const {
    read_span(temporary_, descriptor_.get(), span, take);
  }

  /// For the owner, once all have called sync(): it now sees their bytes, and writes alone.
  void take_over();
  /// A new file, which commit() gives the final name in the place of this one.
  OutputFile& replacement();

  /// Drops what lies beyond `offset`, which counts from the end of the header.
  void end_at(std::int64_t offset);
  /// Throws if another run has replaced the owner's file, as it can where there are no locks.
  void require_own() const;
  void sync();
  void commit();
  void keep() { remove_ = false; }

  [[noreturn]] void fail_as_foreign() const;

private:
  OutputFile(std::string const& path, Opening opening, std::string temporary);

  void open_stream();
  void open_temporary();
  void put(std::int64_t offset, std::string_view bytes);

  std::string path_;
  std::string name_;
  Opening opening_;
  std::string temporary_;
  Descriptor descriptor_;
  std::string header_;
  bool header_pending_ = false;
  bool remove_ = false;
  bool shared_ = false;
  std::int64_t reserved_ = 0;
  std::optional<std::uint32_t> checksum_;
  PageParts parts_;
  std::int64_t position_ = 0;
  std::unique_ptr<OutputFile> replacement_;
};

} // namespace kith::io
