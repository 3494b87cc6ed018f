#pragma once

#include "app/inputs.hpp"

namespace kith::app {

/// The arguments with the box that is searched: that of --box, or else the one that the files
/// give. Throws where the files leave it in doubt. Collective.
Arguments with_effective_box(Runtime const& runtime, Arguments arguments, Inputs const& inputs);

/// Whether the result of such arguments is neighbours with shifts.
bool has_shifts(Arguments const& effective);

} // namespace kith::app
