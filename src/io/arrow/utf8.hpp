#pragma once

// Arrow's strings must be UTF-8.

#include <arrow/util/utf8.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace kith::io {

inline bool is_utf8(std::string_view bytes) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(bytes);
}

/// UTF-8 without control characters, other than those of white space.
inline bool is_text(std::string_view bytes) {
  return is_utf8(bytes) && std::none_of(bytes.begin(), bytes.end(), [](unsigned char byte) {
           return byte < ' ' && (byte < '\t' || byte > '\r');
         });
}

/// Text that is not UTF-8 is taken for Latin-1.
inline std::string as_utf8(std::string text) {
  if (is_utf8(text)) {
    return text;
  }
  std::string converted;
  for (char const letter : text) {
    auto const byte = static_cast<unsigned char>(letter);
    if (byte >= 0x80) {
      converted += static_cast<char>(0xc0 | byte >> 6);
    }
    converted += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return converted;
}

} // namespace kith::io
