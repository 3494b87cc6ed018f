#include "app/deck.hpp"

#include <kith/error.hpp>

#include <CLI/Config.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

namespace kith::app {

std::vector<DeckEntry> read_deck(std::string const& path) {
  std::error_code ignored;
  std::ifstream file(path);
  if (!std::filesystem::is_regular_file(path, ignored) || !file) {
    throw Error(fmt::format("{}: cannot read the deck. Check the path.", path));
  }
  if (std::filesystem::file_size(path) > 16 << 20) {
    throw Error(fmt::format("{}: this is too large to be a deck. Give data with --ref.", path));
  }
  std::string start(3, '\0');
  if (!file.read(start.data(), 3) || start != "\xEF\xBB\xBF") { // A byte order mark.
    file.clear();
    file.seekg(0);
  }

  std::vector<DeckEntry> entries;
  std::set<std::string> keys;
  for (CLI::ConfigItem const& item : CLI::ConfigTOML().from_config(file)) {
    if (!item.parents.empty()) {
      throw Error(fmt::format("{}: a deck has no tables, such as [{}]. Put every key at the top.",
                              path, item.parents.front()));
    }
    std::string key = item.name;
    std::replace(key.begin(), key.end(), '_', '-');
    if (!keys.insert(key).second) {
      throw Error(fmt::format("{}: the key \"{}\" is given twice.", path, item.name));
    }
    // CLI11 2.1 starts a comment at any #, even inside a string.
    for (std::string const& value : item.inputs) {
      if (!value.empty() && (value.front() == '"' || value.front() == '\'')) {
        throw Error(fmt::format("{}: the value of \"{}\" has no closing quote. If it holds a #, "
                                "give it on the command line.",
                                path, item.name));
      }
    }
    entries.push_back({key, item.inputs});
  }
  return entries;
}

} // namespace kith::app
