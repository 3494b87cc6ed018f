#pragma once

#include "scan/key_task.hpp"

namespace kith {

/// Computes the key of every eligible pair in the queries' subsets. It has no candidate lists, so
/// it answers every query of the selection. With a product form, a reference that is not finite
/// makes the status suspect.
void run_exhaustive_round(Search const& search, Selection const& selection, RoundStatus* status);

} // namespace kith
