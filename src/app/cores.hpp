#pragma once

#include <kith/communicator.hpp>

namespace kith::app {

/// What a rank may use of its node's processors.
struct Cores {
  int allowed = 1;       ///< The hardware threads that it may run on.
  int own = 1;           ///< Its part of those, where other ranks may run on them too.
  int idle = 0;          ///< The node's hardware threads that no rank may run on.
  bool one_core = false; ///< Whether those allowed are all one physical core.
};

/// Collective over the ranks of a node.
Cores find_cores(Communicator const& node);

/// Sets how many OpenMP threads the calling thread starts. Each thread has its own such number.
void use_threads(int count);

} // namespace kith::app
