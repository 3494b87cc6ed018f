#include "io/output/pages.hpp"

#include "io/basics.hpp"

#include <cstring>
#include <utility>

namespace kith::io {
namespace {

/// What precedes the bytes of a part in a message.
struct Place {
  std::int64_t offset;
  std::int64_t count;
};

} // namespace

void PageParts::write_or_hold(std::int64_t offset, std::string_view bytes, WriteAt const& write) {
  std::int64_t const head =
      std::min(length_of(bytes), (page_bytes - offset % page_bytes) % page_bytes);
  std::int64_t const whole = (length_of(bytes) - head) / page_bytes * page_bytes;
  hold(offset, bytes.substr(0, to_size(head)), write);
  write(offset + head, bytes.substr(to_size(head), to_size(whole)));
  hold(offset + head + whole, bytes.substr(to_size(head + whole)), write);
}

void PageParts::hold(std::int64_t offset, std::string_view bytes, WriteAt const& write) {
  if (bytes.empty()) {
    return;
  }
  std::string part;
  if (auto const before = parts_.find(offset); before != parts_.end() && offset % page_bytes != 0) {
    part = std::move(before->second);
    parts_.erase(before);
  }
  part += bytes;
  std::int64_t const end = offset + length_of(bytes);
  if (length_of(part) == page_bytes) {
    write(end - page_bytes, part);
  } else {
    parts_[end] = std::move(part);
  }
}

std::vector<std::string> PageParts::take(int processes) {
  std::vector<std::string> messages(to_size(processes));
  for (auto const& [end, bytes] : std::exchange(parts_, {})) {
    Place const place{end - length_of(bytes), length_of(bytes)};
    messages[to_size(place.offset / page_bytes % processes)]
        .append(reinterpret_cast<char const*>(&place), sizeof place)
        .append(bytes);
  }
  return messages;
}

void PageParts::write_message(std::string_view message, WriteAt const& write) {
  while (!message.empty()) {
    Place place{};
    std::memcpy(&place, message.data(), sizeof place);
    write(place.offset, message.substr(sizeof place, to_size(place.count)));
    message.remove_prefix(sizeof place + to_size(place.count));
  }
}

} // namespace kith::io
