#include "tools.hpp"

#include <kith/points.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

namespace kith::benchmark {
namespace {

namespace tools = Kokkos::Tools::Experimental;
using Kokkos::Tools::SpaceHandle;
using Clock = std::chrono::steady_clock;

/// Puts the callbacks back as they were when it goes out of scope.
struct CallbackScope {
  tools::EventSet saved = tools::get_callbacks();
  ~CallbackScope() { tools::set_callbacks(saved); }
};

// The callbacks are plain functions, so their state is global.
struct {
  std::mutex turn; ///< Kokkos 3 allocates from all of its threads at once.
  std::map<void const*, std::size_t> sizes;
  std::size_t held = 0;
  std::size_t peak = 0;
} memory;

void allocated(SpaceHandle space, char const*, void const* pointer, std::uint64_t size) {
  if (std::string_view(space.name) == MemorySpace::name()) {
    std::lock_guard const lock(memory.turn);
    memory.sizes[pointer] = size;
    memory.held += size;
    memory.peak = std::max(memory.peak, memory.held);
  }
}

void deallocated(SpaceHandle, char const*, void const* pointer, std::uint64_t) {
  std::lock_guard const lock(memory.turn);
  memory.held -= memory.sizes[pointer];
  memory.sizes.erase(pointer);
}

struct Span {
  std::string label;
  int calls = 0;
  std::chrono::duration<double, std::milli> time{};
  Clock::time_point start{};
  std::list<Span> children{};
};

std::vector<Span*> open_spans;

void enter(char const* label) {
  std::list<Span>& siblings = open_spans.back()->children;
  auto const found = std::find_if(siblings.begin(), siblings.end(),
                                  [&](Span const& span) { return span.label == label; });
  open_spans.push_back(found != siblings.end() ? &*found : &siblings.emplace_back(Span{label}));
  Kokkos::fence();
  open_spans.back()->start = Clock::now();
}

void leave() {
  Kokkos::fence();
  Span& span = *open_spans.back();
  span.time += Clock::now() - span.start;
  ++span.calls;
  open_spans.pop_back();
}

std::string tree_of(Span const& parent, std::size_t depth) {
  std::string text;
  for (Span const& span : parent.children) {
    text += fmt::format("{:12.3f} ms {:5} x  {}{:.80}\n", span.time.count(), span.calls,
                        std::string(2 * depth, ' '), span.label);
    text += tree_of(span, depth + 1);
  }
  return text;
}

} // namespace

std::size_t peak_memory_of(std::function<void()> const& work) {
  CallbackScope const scope;
  memory.sizes.clear();
  memory.held = 0;
  memory.peak = 0;
  tools::set_allocate_data_callback(allocated);
  tools::set_deallocate_data_callback(deallocated);
  work();
  return memory.peak;
}

std::size_t held_memory() {
  return memory.held;
}

std::string profile_of(std::string const& name, std::function<void()> const& work) {
  CallbackScope const scope;
  auto const begin_kernel = [](char const* label, std::uint32_t, std::uint64_t*) { enter(label); };
  auto const end_kernel = [](std::uint64_t) { leave(); };
  tools::set_begin_parallel_for_callback(begin_kernel);
  tools::set_begin_parallel_reduce_callback(begin_kernel);
  tools::set_begin_parallel_scan_callback(begin_kernel);
  tools::set_end_parallel_for_callback(end_kernel);
  tools::set_end_parallel_reduce_callback(end_kernel);
  tools::set_end_parallel_scan_callback(end_kernel);
  tools::set_push_region_callback(enter);
  tools::set_pop_region_callback(leave);
  tools::set_begin_deep_copy_callback([](SpaceHandle, char const*, void const*, SpaceHandle,
                                         char const*, void const*,
                                         std::uint64_t) { enter("deep_copy"); });
  tools::set_end_deep_copy_callback(leave);

  Span root{name};
  open_spans = {&root};
  enter(name.c_str());
  work();
  leave();
  return tree_of(root, 0);
}

} // namespace kith::benchmark
