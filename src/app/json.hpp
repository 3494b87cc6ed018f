#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace kith::app {

using Json = nlohmann::ordered_json;

/// A file name need not be UTF-8, and that is no reason to fail.
inline std::string text_of(Json const& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace);
}

} // namespace kith::app
