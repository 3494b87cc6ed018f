#pragma once

// Device memory that is kept from call to call. Allocating takes a GPU as long as a small search,
// and on the host every new page costs a fault.
//
// The pool holds views, and hands out subviews of them. So the users of a block are counted by
// Kokkos, and a block that the pool lets go of is freed like any other once they are gone.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <typeindex>

namespace kith::pool {

/// What a block can serve.
struct Use {
  std::string label;
  std::type_index view;
  std::size_t columns;
  void const* stream; ///< Kernels on it may still be using the block, so no other may take it.

  bool operator==(Use const& other) const {
    return columns == other.columns && stream == other.stream && view == other.view &&
           label == other.label;
  }
};

struct Block {
  Use use;
  std::int64_t bytes;
  std::shared_ptr<void> view;
  bool (*is_idle)(void const* view);
};

/// While it lives, this thread's allocations go through the pool.
class Scope {
public:
  explicit Scope(bool enabled);
  ~Scope();
  Scope(Scope const&) = delete;
  Scope& operator=(Scope const&) = delete;

private:
  bool before_;
};

bool is_enabled();

/// Calls `take` with the view of an idle block of about this size, if there is one. Otherwise it
/// frees the idle blocks of this use that are a little too small, and are about to be replaced.
bool reuse(Use const& use, std::int64_t bytes, std::function<void(void const* view)> const& take);
/// Keeps a new block, unless memory is short. The oldest make room for it.
void keep(Block block);

std::int64_t idle_bytes();
/// Lets go of all blocks, and says whether there were any.
bool release();

} // namespace kith::pool
