#include "base/workspace.hpp"

#include "base/system_memory.hpp"

#include <algorithm>

namespace kith {
namespace {

/// A search this small is not worth asking the system about.
constexpr std::int64_t small_job_bytes = 1 << 20;
/// Keeps the number of teams in a launch within 32 bits.
constexpr std::int64_t most_batch = 1 << 22;

} // namespace

std::int64_t working_memory(std::int64_t limit) {
  return limit > 0 ? limit : std::min(free_device_memory() / 2, ample_working_memory);
}

std::int64_t batch_size(std::int64_t limit, Eighths part, Workspace const& workspace,
                        std::int64_t count, std::int64_t each, std::int64_t fixed) {
  auto const eighths = static_cast<std::int64_t>(part);
  std::int64_t room = workspace.size();
  if (limit == 0 && (room - fixed) / each < count) {
    std::int64_t const idle = std::min(pool::idle_bytes(), ample_working_memory / 8 * eighths);
    room = std::max({room, small_job_bytes, idle});
  }
  if ((room - fixed) / each < count) {
    room = std::max(room, working_memory(limit) / 8 * eighths);
  }
  std::int64_t const most = std::min((room - fixed) / each, most_batch);
  return most < 1 || count < 1 ? 0 : divide_up(count, divide_up(count, most));
}

} // namespace kith
