#pragma once

#include <cstdint>
#include <functional>

namespace kith::io {

/// Runs task(0) to task(count - 1), on OpenMP's threads if `parallel`. Of several that throw,
/// the lowest wins, so a message does not depend on the number of threads.
void run_tasks(std::int64_t count, bool parallel, std::function<void(std::int64_t)> const& task);

} // namespace kith::io
