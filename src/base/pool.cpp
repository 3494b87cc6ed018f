#include "base/pool.hpp"

#include "base/system_memory.hpp"

#include <Kokkos_Core.hpp>

#include <pthread.h>

#include <list>
#include <mutex>

namespace kith::pool {
namespace {

/// The pool holds at most this part of the free memory.
constexpr std::int64_t free_memory_divisor = 16;
/// Whether to keep so little is not worth asking the system.
constexpr std::int64_t small_bytes = 16 << 20;
constexpr std::size_t most_blocks = 128;

struct Blocks {
  std::mutex guard;
  std::list<Block> list; ///< The last to be used comes first.
};

Blocks& blocks() {
  // Never destroyed: Kokkos may be finalised after static objects are gone.
  static Blocks& all = []() -> Blocks& {
    Kokkos::push_finalize_hook([] { release(); });
    // A forked child must not inherit a lock that another thread holds.
    auto const unlock = [] { blocks().guard.unlock(); };
    pthread_atfork([] { blocks().guard.lock(); }, unlock, unlock);
    return *new Blocks;
  }();
  return all;
}

thread_local bool pooling = false;

bool is_idle(Block const& block) {
  return block.is_idle(block.view.get());
}

} // namespace

Scope::Scope(bool enabled) : before_(std::exchange(pooling, enabled)) {}

Scope::~Scope() {
  pooling = before_;
}

bool is_enabled() {
  return pooling;
}

bool reuse(Use const& use, std::int64_t bytes, std::function<void(void const*)> const& take) {
  std::lock_guard const lock(blocks().guard);
  std::list<Block>& list = blocks().list;
  for (auto block = list.begin(); block != list.end(); ++block) {
    if (block->bytes >= bytes && block->bytes / 2 <= bytes + (1 << 16) && block->use == use &&
        is_idle(*block)) {
      list.splice(list.begin(), list, block);
      take(block->view.get());
      return true;
    }
  }
  list.remove_if([&](Block const& block) {
    return block.bytes < bytes && 2 * block.bytes > bytes && block.use == use && is_idle(block);
  });
  return false;
}

void keep(Block block) {
  std::int64_t held = block.bytes;
  {
    std::lock_guard const lock(blocks().guard);
    for (Block const& other : blocks().list) {
      held += other.bytes;
    }
  }
  std::int64_t room = held <= small_bytes ? held : free_device_memory() / free_memory_divisor;
  std::lock_guard const lock(blocks().guard);
  std::list<Block>& list = blocks().list;
  list.push_front(std::move(block));
  std::size_t count = 0;
  list.remove_if([&](Block const& next) {
    bool const fits = next.bytes <= room && ++count <= most_blocks;
    room -= fits ? next.bytes : 0;
    return !fits;
  });
}

std::int64_t idle_bytes() {
  std::lock_guard const lock(blocks().guard);
  std::int64_t bytes = 0;
  for (Block const& block : blocks().list) {
    bytes += is_idle(block) ? block.bytes : 0;
  }
  return bytes;
}

bool release() {
  std::lock_guard const lock(blocks().guard);
  return !std::exchange(blocks().list, {}).empty();
}

} // namespace kith::pool
