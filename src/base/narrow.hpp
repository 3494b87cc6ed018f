#pragma once

#include <kith/error.hpp>

#include <string>

namespace kith {

/// Converts between integer types, and throws where the value would change.
template <class To, class From>
To narrow(From value) {
  auto const narrowed = static_cast<To>(value);
  if (static_cast<From>(narrowed) != value || (narrowed < To{1}) != (value < From{1})) {
    throw Error("the count " + std::to_string(value) + " does not fit " +
                std::to_string(8 * sizeof(To)) + " bits");
  }
  return narrowed;
}

} // namespace kith
