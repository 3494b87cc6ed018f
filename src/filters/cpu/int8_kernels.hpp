#pragma once

// The layout of int8 rows, and the kernels that multiply them. Each kernel's file is compiled for
// its own instruction set, so this header defines no function that another file could share.

#include "filters/filter_task.hpp"

namespace kith::cpu {

/// References are stored in strips: one word of four codes from each of its rows, then the next.
/// FilterTask::depth counts those words. After them come three more of each row.
inline constexpr int strip_rows = 16;
inline constexpr int correction_word = 0; ///< Cancels the offset of the queries' codes.
inline constexpr int scale_word = 1;
inline constexpr int bias_word = 2;
inline constexpr int extra_words = 3;

/// A query is its codes, zeros to the end of a line, and a line that starts with its scale.
/// AMX reads a reference as far as those zeros go, so a strip's worth of a line may follow the
/// last.
inline constexpr int line_bytes = 64;

/// A multiple of every kernel's patch.
inline constexpr int most_band_queries = 576;

/// One thread's part of a task. A kernel reads queries to the end of its last patch.
struct Int8Work {
  int first_query;
  int end_query;
  int first_tile;
  int end_tile;
  std::int64_t chunk; ///< The number of this run of tiles.
};

struct Int8Kernel {
  void (*run)(FilterTask const&, Int8Work const&);
  int patch_queries; ///< It multiplies this many at a time.
};

extern Int8Kernel const amx_kernel;
extern Int8Kernel const avx512_vnni_kernel;
extern Int8Kernel const avx_vnni_kernel;
extern Int8Kernel const avx2_kernel;
extern Int8Kernel const neon_dot_kernel;
/// These count the bits that two rows have in common.
extern Int8Kernel const avx512_bits_kernel;
extern Int8Kernel const avx2_bits_kernel;

} // namespace kith::cpu
