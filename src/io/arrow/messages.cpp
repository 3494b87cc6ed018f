#include "io/arrow/messages.hpp"

#include "io/basics.hpp"
#include "io/binary/stored_type.hpp"
#include "io/failure.hpp"

#include <optional>

namespace kith::io {
namespace {

constexpr std::string_view magic = "ARROW1";

/// A FlatBuffer, of which only the bytes that are asked for are read.
class FlatBuffer {
public:
  FlatBuffer(InputFile& file, std::int64_t offset, std::int64_t size)
      : file_(file), offset_(offset), size_(size) {
    require(offset >= 0 && size >= 0 && size <= file.size() - offset);
    head_ = file.read(offset, std::min<std::int64_t>(size, 4096));
  }

  void require(bool sound) const {
    if (!sound) {
      fail(file_.path(), "the Arrow data is cut short or damaged, or the file is not what its name "
                         "says. Copy or write it again.");
    }
  }

  template <class Value>
  Value at(std::int64_t place) const {
    constexpr std::int64_t size = sizeof(Value);
    require(place >= 0 && place <= size_ - size);
    return load<Value>(place + size <= length_of(head_) ? head_.data() + place
                                                        : file_.read(offset_ + place, size).data());
  }

  std::int64_t follow(std::int64_t place) const { return place + at<std::uint32_t>(place); }

  /// The place of a table's field; negative if it is left out.
  std::int64_t field(std::int64_t table, int number) const {
    std::int64_t const places = table - at<std::int32_t>(table);
    int const entry = 4 + 2 * number;
    int const offset = entry < at<std::uint16_t>(places) ? at<std::uint16_t>(places + entry) : 0;
    return offset == 0 ? -1 : table + offset;
  }

  template <class Value>
  Value value(std::int64_t table, int number) const {
    std::int64_t const place = field(table, number);
    return place < 0 ? Value{} : at<Value>(place);
  }

private:
  InputFile& file_;
  std::int64_t offset_;
  std::int64_t size_;
  std::string head_;
};

/// None at the mark that ends a stream. The fields' numbers are those of Arrow's Message.fbs.
std::optional<ArrowMessage> message_at(InputFile& file, std::int64_t offset) {
  FlatBuffer const prefix(file, offset, 8);
  prefix.require(prefix.at<std::int32_t>(0) == -1);
  std::int64_t const length = prefix.at<std::int32_t>(4);
  if (length == 0) {
    return std::nullopt;
  }
  FlatBuffer const buffer(file, offset + 8, length);
  std::int64_t const root = buffer.follow(0);
  std::int64_t const start = offset + 8 + length;
  auto const body = buffer.value<std::int64_t>(root, 3);
  buffer.require(body >= 0 && body <= file.size() - start);
  ArrowMessage message{offset, start + body};
  if (constexpr int record_batch = 3; buffer.value<std::uint8_t>(root, 1) == record_batch) {
    message.rows = buffer.value<std::int64_t>(buffer.follow(buffer.field(root, 2)), 0);
    buffer.require(message.rows >= 0);
  }
  return message;
}

} // namespace

bool has_arrow_footer(InputFile& file) {
  return file.read(0, length_of(magic)) == magic;
}

std::vector<ArrowMessage> arrow_messages(InputFile& file) {
  std::vector<ArrowMessage> messages;
  if (!has_arrow_footer(file)) {
    for (std::int64_t offset = 0; offset < file.size(); offset = messages.back().end) {
      auto const message = message_at(file, offset);
      if (!message) {
        FlatBuffer(file, offset, 8).require(offset + 8 == file.size());
        break;
      }
      messages.push_back(*message);
    }
    return messages;
  }
  FlatBuffer const tail(file, file.size() - 10, 10);
  tail.require(file.read(file.size() - 6, 6) == magic);
  std::int64_t const length = tail.at<std::int32_t>(0);
  FlatBuffer const footer(file, file.size() - 10 - length, length);
  if (std::int64_t const field = footer.field(footer.follow(0), 3); field >= 0) {
    constexpr std::int64_t block_bytes = 24;
    std::int64_t const blocks = footer.follow(field);
    for (std::int64_t i = 0, count = footer.at<std::uint32_t>(blocks); i < count; ++i) {
      auto const message = message_at(file, footer.at<std::int64_t>(blocks + 4 + i * block_bytes));
      footer.require(message && message->rows >= 0);
      messages.push_back(*message);
    }
  }
  return messages;
}

} // namespace kith::io
