#pragma once

#include <cstddef>
#include <functional>
#include <string>

/// Measurements through Kokkos's tool callbacks.
namespace kith::benchmark {

/// The most device memory that `work` held at once, of what it allocated through Kokkos.
std::size_t peak_memory_of(std::function<void()> const& work);

/// What such work holds now.
std::size_t held_memory();

/// The calls and time of each kernel, copy and region of `work`, as an indented tree.
/// Each is fenced, so the total is more than `work` takes alone.
std::string profile_of(std::string const& name, std::function<void()> const& work);

} // namespace kith::benchmark
