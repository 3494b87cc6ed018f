#pragma once

// The filter for metrics with no product form: each thread estimates a patch of pairs in registers.
// It takes rows in Format::direct(), and cannot sample.

#include "filters/table.hpp"

namespace kith {

int run_direct_filter(FilterCall const& call);

} // namespace kith
