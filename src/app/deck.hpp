#pragma once

#include <string>
#include <vector>

namespace kith::app {

/// A line of a deck. Its key is the name of an option, without the dashes in front.
struct DeckEntry {
  std::string key;
  std::vector<std::string> values;
};

std::vector<DeckEntry> read_deck(std::string const& path);

} // namespace kith::app
