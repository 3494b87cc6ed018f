#include "io/text/lines.hpp"

#include "io/failure.hpp"
#include "io/limits.hpp"

#include <cstring>

namespace kith::io {

std::string line_title(InputFile const& file, std::int64_t line) {
  return fmt::format("{}, line {}", file.path(), line);
}

Lines::Lines(InputFile& file, Position start, Dialect dialect)
    : file_(file), dialect_(dialect), buffer_offset_(start.offset), start_(start), end_(start) {
  if (start.offset == 0) {
    read_more();
    if (starts_with(buffer_, "\xff\xfe") || starts_with(buffer_, "\xfe\xff")) {
      fail(file.path(), "the text is UTF-16. Save it as UTF-8.");
    }
    end_.offset = starts_with(buffer_, "\xef\xbb\xbf") ? 3 : 0;
  }
}

bool Lines::next() {
  if (end_.offset >= file_.size()) {
    return false;
  }
  start_ = end_;
  first_ = to_size(start_.offset - buffer_offset_);
  while (!find_end()) {
    read_more();
  }
  return true;
}

/// False if the buffer ends too soon.
bool Lines::find_end() {
  bool const quoting = dialect_.quotes && dialect_.separator != Dialect::blanks &&
                       dialect_.separator != Dialect::whole_line && buffer_[first_] != '#';
  bool quoted = false;
  std::int64_t breaks = 0;
  for (std::size_t at = first_;; ++at) {
    at += std::strcspn(&buffer_[at], quoting ? "\r\n\"" : "\r\n");
    bool const at_end = at == buffer_.size();
    if (at - first_ > to_size(limits::line_bytes) && !quoted) {
      fail(title(), "the line is longer than the limit of {} bytes.", limits::line_bytes);
    }
    if (quoted && (at - first_ > to_size(limits::line_bytes) || (at_end && all_read()))) {
      fail(title(), "a quote opens here and never closes. Close or remove it.");
    }
    if (at + 1 >= buffer_.size() && !all_read()) {
      return false;
    }
    if (!at_end && buffer_[at] == '\0') {
      fail(title(), "there is a zero byte, so this is not UTF-8 text. The name of a binary file "
                    "must end in its format, such as .npy, .fvecs or .h5.");
    }

    if (buffer_[at] != '"') {
      std::size_t const length = at - first_;
      at += buffer_[at] == '\r' && buffer_[at + 1] == '\n' ? 1 : 0;
      ++breaks;
      if (!quoted) {
        text_ = std::string_view(buffer_).substr(first_, length);
        end_ = {buffer_offset_ + static_cast<std::int64_t>(at_end ? at : at + 1),
                start_.line + breaks};
        return true;
      }
    } else if (!quoted) {
      quoted = starts_field(at);
    } else if (buffer_[at + 1] == '"') {
      ++at;
    } else if (breaks == 0 || ends_field(at)) {
      quoted = false;
    } else { // A stray quote must not swallow the rows up to the next one.
      fail(title(), "a quote opens here and never closes. Close or remove it.");
    }
  }
}

bool Lines::starts_field(std::size_t quote) const {
  while (quote > first_ && dialect_.is_padding(buffer_[quote - 1])) {
    --quote;
  }
  return quote == first_ || buffer_[quote - 1] == dialect_.separator;
}

bool Lines::ends_field(std::size_t quote) const {
  while (dialect_.is_padding(buffer_[quote + 1])) {
    ++quote;
  }
  char const next = buffer_[quote + 1];
  return next == dialect_.separator || next == '\n' || next == '\r' || next == '\0';
}

/// Doubles what is held of a long line, so that scanning it afresh stays linear.
void Lines::read_more() {
  buffer_.erase(0, first_);
  buffer_offset_ += static_cast<std::int64_t>(std::exchange(first_, 0));
  std::int64_t const held = length_of(buffer_);
  std::int64_t const count =
      std::min(std::max<std::int64_t>(held, 32768), file_.size() - buffer_offset_ - held);
  buffer_.resize(to_size(held + count));
  file_.read(buffer_offset_ + held, count, &buffer_[to_size(held)]);
}

} // namespace kith::io
