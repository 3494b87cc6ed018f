#pragma once

#include "app/arguments.hpp"
#include "io/writer.hpp"

namespace kith::app {

struct Destination {
  std::string path;
  io::Content content;
};

/// Where the results go: standard output, if no file is named and no scores are printed there.
std::vector<Destination> destinations_of(Arguments const& arguments, bool scores);

/// Throws if an output would replace an input, or another output, or if its name says a format
/// that it cannot have.
void check_names(Arguments const& arguments);

/// All that the bytes of the results depend on, other than the input files.
Settings identity_of(Arguments const& arguments, ElementType distance_type);

} // namespace kith::app
