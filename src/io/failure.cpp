#include "io/failure.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace kith::io {

void fail_with_errno(std::string_view path, std::string_view action) {
  int const code = errno;
  bool const full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  fail(path, "cannot {}: {}.{}", action, std::generic_category().message(code),
       full ? " Free some space, or write to another disk." : "");
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string result = "\"";
  for (char const c : text.substr(0, longest)) {
    auto const code = static_cast<unsigned char>(c);
    result += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, c);
  }
  return result + (text.size() > longest ? "...\"" : "\"");
}

std::string listed(std::vector<std::string> const& texts) {
  std::size_t const count = std::min<std::size_t>(texts.size(), 20);
  std::string result;
  for (std::size_t i = 0; i < count; ++i) {
    result += (i == 0 ? "" : ", ") + shown(texts[i]);
  }
  return count == texts.size() ? result
                               : fmt::format("{} and {} more", result, texts.size() - count);
}

} // namespace kith::io
