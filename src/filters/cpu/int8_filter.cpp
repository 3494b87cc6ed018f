#include "filters/cpu/int8_filter.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>

#if defined(KITH_X86_KERNELS)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(KITH_ARM_KERNELS) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace kith::cpu {
namespace {

#if defined(KITH_X86_KERNELS)
/// Registers a to d of a leaf 7 of CPUID.
bool has_feature(unsigned subleaf, int which, unsigned bit) {
  unsigned registers[4] = {};
  __get_cpuid_count(7, subleaf, registers, registers + 1, registers + 2, registers + 3);
  return (registers[which] >> bit & 1U) != 0;
}

/// Linux makes a process ask for the tile registers: ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA.
bool may_use_tiles() {
#ifdef SYS_arch_prctl
  return syscall(SYS_arch_prctl, 0x1023, 18) == 0;
#else
  return false;
#endif
}
#endif

std::vector<Int8Filter> detect() {
  std::vector<Int8Filter> found;
#if defined(KITH_X86_KERNELS)
  if (__builtin_cpu_supports("avx512vnni")) {
    if (has_feature(0, 3, 25) && may_use_tiles()) {
      found.push_back({Filter::amx, amx_kernel});
    }
    found.push_back({Filter::avx512_vnni, avx512_vnni_kernel});
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (has_feature(1, 0, 4)) {
      found.push_back({Filter::avx_vnni, avx_vnni_kernel});
    }
    found.push_back({Filter::avx2, avx2_kernel});
  }
#elif defined(KITH_ARM_KERNELS) && defined(__linux__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) {
    found.push_back({Filter::neon_dot, neon_dot_kernel});
  }
#endif
  return found;
}

} // namespace

std::vector<Int8Filter> const& int8_filters() {
  static std::vector<Int8Filter> const filters = detect();
  return filters;
}

Int8Filter const* find_int8_filter(Filter filter) {
  for (Int8Filter const& candidate : int8_filters()) {
    if (candidate.filter == filter) {
      return &candidate;
    }
  }
  return nullptr;
}

int run_int8_filter([[maybe_unused]] ExecutionSpace const& space,
                    [[maybe_unused]] Int8Filter const& filter,
                    [[maybe_unused]] FilterTask const& task) {
#if defined(KITH_X86_KERNELS) || defined(KITH_ARM_KERNELS)
  // A band of queries stays in a core's second cache while the references pass.
  constexpr std::int64_t band_bytes = 256 << 10;
  // So does a chunk of references while all bands pass, so that it comes from memory only once.
  constexpr std::int64_t chunk_bytes = 256 << 10;
  // With fewer, a kernel waits for the references.
  constexpr std::int64_t least_band_queries = 32;
  // Enough parts that threads which run at different speeds end together.
  std::int64_t const parts = 8 * static_cast<std::int64_t>(space.concurrency());

  std::int64_t const row_bytes = std::int64_t{task.depth + extra_words} * 4;
  // Threads that have queries of their own share no list, and each chunk of a sample adds groups.
  std::int64_t const own_bands = divide_up(task.query_count, least_band_queries);
  std::int64_t chunks =
      std::max(divide_up(parts, own_bands), row_bytes * tile_rows * task.tile_count / chunk_bytes);
  if (task.groups > 0) {
    chunks =
        std::clamp<std::int64_t>(divide_up(parts, 4 * own_bands), task.groups / groups_per_tile,
                                 task.lists.capacity / groups_per_tile);
  }
  chunks = std::min<std::int64_t>(chunks, task.tile_count);
  std::int64_t const least_bands =
      std::max(std::min(divide_up(parts, chunks), own_bands),
               divide_up(task.query_count * (row_bytes + line_bytes), band_bytes));
  std::int64_t const band = std::min<std::int64_t>(
      round_up(divide_up(task.query_count, least_bands), filter.kernel.patch_queries),
      most_band_queries);
  std::int64_t const bands = divide_up(task.query_count, band);
  Kokkos::parallel_for(
      "Kith::Int8::filter",
      Kokkos::RangePolicy<ExecutionSpace, Kokkos::Schedule<Kokkos::Dynamic>,
                          Kokkos::IndexType<std::int64_t>>(space, 0, bands * chunks,
                                                           Kokkos::ChunkSize(1)),
      [=](std::int64_t part) {
        auto const tile_at = [&](std::int64_t chunk) {
          return task.first_tile + static_cast<int>(task.tile_count * chunk / chunks);
        };
        auto const query_at = [&](std::int64_t i) {
          return static_cast<int>(std::min<std::int64_t>(i * band, task.query_count));
        };
        filter.kernel.run(task, {query_at(part % bands), query_at(part % bands + 1),
                                 tile_at(part / bands), tile_at(part / bands + 1), part / bands});
      });
  return task.groups > 0 ? static_cast<int>(chunks) * groups_per_tile : 0;
#else
  return 0;
#endif
}

} // namespace kith::cpu
