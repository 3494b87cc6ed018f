#pragma once
#include <cstdlib>
namespace kith {
inline long tune(char const* name, long usual) {
  char const* text = std::getenv(name);
  return text != nullptr ? std::atol(text) : usual;
}
} // namespace kith
