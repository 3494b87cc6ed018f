#pragma once

#include <kith/error.hpp>

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kith::io {

/// Throws "place: message", where the place is a file, or a line or column of one.
template <class... Arguments>
[[noreturn]] void fail(std::string_view place, fmt::format_string<Arguments...> message,
                       Arguments&&... arguments) {
  throw Error(std::string(place) + ": " +
              fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Throws "path: cannot ACTION: " and the system's description of errno.
[[noreturn]] void fail_with_errno(std::string_view path, std::string_view action);

/// Text from a file, for a message: in quotes, cut short, and without control characters.
std::string shown(std::string_view text);

/// The first few of `texts`, shown() and separated by commas.
std::string listed(std::vector<std::string> const& texts);

} // namespace kith::io
