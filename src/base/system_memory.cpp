#include "base/system_memory.hpp"

#include "base/views.hpp"

#include <kith/error.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace kith {
namespace {

namespace fs = std::filesystem;

/// The number after `name` in a file of names and numbers; with no name, the file's first word.
std::optional<std::size_t> number_in(fs::path const& file, std::string const& name = {}) {
  std::ifstream stream(file);
  for (std::string word; word != name && stream >> word;) {
  }
  std::size_t number = 0;
  return stream >> number ? std::optional(number) : std::nullopt;
}

/// The files of one version of cgroups.
struct CgroupFiles {
  char const* mount;
  char const* limit;
  char const* usage;
  char const* active_cache;
  char const* inactive_cache;
};

/// What a cgroup and those above it still allow. The file cache counts as free: it is given back.
std::size_t cgroup_room(CgroupFiles const& files, fs::path group) {
  std::size_t room = std::numeric_limits<std::size_t>::max();
  for (group = group.relative_path();; group = group.parent_path()) {
    fs::path const folder = files.mount / group;
    if (auto const limit = number_in(folder / files.limit)) {
      std::size_t const usage = number_in(folder / files.usage).value_or(0);
      std::size_t const cache = number_in(folder / "memory.stat", files.active_cache).value_or(0) +
                                number_in(folder / "memory.stat", files.inactive_cache).value_or(0);
      room = std::min(room, *limit - std::min(*limit, usage - std::min(usage, cache)));
    }
    if (group.empty()) {
      return room;
    }
  }
}

/// What the machine and this process's cgroups have left.
std::size_t unused_bytes() {
  auto const available_kib = number_in("/proc/meminfo", "MemAvailable:");
  std::size_t free =
      available_kib ? *available_kib * 1024
                    : static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE));
  // Each line is id:controllers:path, and version 2 names no controllers.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (controllers.empty()) {
      free = std::min(free, cgroup_room({"/sys/fs/cgroup", "memory.max", "memory.current",
                                         "active_file", "inactive_file"},
                                        path));
    } else if (controllers == "memory") {
      free = std::min(
          free, cgroup_room({"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                             "memory.usage_in_bytes", "total_active_file", "total_inactive_file"},
                            path));
    }
  }
  return free;
}

} // namespace

std::int64_t free_host_memory() {
  // Reading those files takes as long as ten small searches, and few pages change hands so soon.
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point expiry;
  thread_local std::size_t last = 0;
  if (Clock::time_point const now = Clock::now(); now >= expiry) {
    last = unused_bytes();
    expiry = now + std::chrono::milliseconds(5);
  }
  std::size_t free = last;
  // A limit on the address space, as `ulimit -v` and some batch systems set.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    std::size_t const mapped = number_in("/proc/self/status", "VmSize:").value_or(0) * 1024;
    free =
        std::min<std::size_t>(free, limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur, mapped));
  }
  return static_cast<std::int64_t>(free);
}

std::int64_t free_device_memory() {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  std::size_t free = 0;
  std::size_t total = 0;
#ifdef KOKKOS_ENABLE_CUDA
  bool const known = cudaMemGetInfo(&free, &total) == cudaSuccess;
#else
  bool const known = hipMemGetInfo(&free, &total) == hipSuccess;
#endif
  if (!known) {
    throw Error("the GPU does not say how much of its memory is free.");
  }
  return static_cast<std::int64_t>(free) + pool::idle_bytes();
#else
  return free_host_memory() + pool::idle_bytes();
#endif
}

} // namespace kith
