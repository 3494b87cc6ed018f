#pragma once

namespace kith::app {

/// GNU OpenMP's threads spin for milliseconds while they wait, on cores that other processes may
/// need. Unless the user has chosen, the program shows it a shorter spin in the environment while
/// libraries load. This gives the environment back as it was, and is the first thing to call.
void restore_environment();

} // namespace kith::app
