#pragma once

#include "case.hpp"

namespace kith::benchmark {

/// The cases that a command line asks for: none, if it asks for help. Throws on a wrong one.
std::vector<Case> parse_arguments(int argc, char const* const* argv);

} // namespace kith::benchmark
