// The filter for NVIDIA cards from sm_80 on. A thread block multiplies two blocks of queries with
// a tile; each of its eight warps takes 32 queries and half of the references.

#include "filters/cuda/epilogue.cuh"
#include "filters/cuda/launch.cuh"
#include "filters/cuda/tensor_filters.hpp"

#include <cuda_pipeline_primitives.h>

namespace kith::cuda {
namespace {

constexpr int threads = 256;
constexpr int band_blocks = 2;
constexpr int warp_columns = tile_rows / 2;
constexpr int steps_per_slot = 2;
constexpr int step_bytes = tile_step_bytes + band_blocks * block_step_bytes;
/// 96 KB, which every such card has.
constexpr int slots = 4;

/// Loads four matrices of 8 × 8. Each lane gives the address of one row of one of them.
__device__ __forceinline__ void load_matrices(unsigned (&to)[4], char const* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row)))
               : "memory");
}

/// sums += queries × referencesᵀ: 16 × 8, and one step.
template <Product Kind, class Sum>
__device__ __forceinline__ void mma(Sum* sums, unsigned const (&queries)[4],
                                    unsigned const* references) {
#define KITH_MMA(shape, type)                                                                      \
  asm("mma.sync.aligned." shape " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : type(sums[0]), type(sums[1]), type(sums[2]), type(sums[3])                                 \
      : "r"(queries[0]), "r"(queries[1]), "r"(queries[2]), "r"(queries[3]), "r"(references[0]),    \
        "r"(references[1]))
  if constexpr (Kind == Product::fp16) {
    KITH_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  } else if constexpr (Kind == Product::int8) {
    KITH_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
  } else {
    KITH_MMA("m16n8k256.row.col.s32.b1.b1.s32.and.popc", "+r");
  }
#undef KITH_MMA
}

/// Copies the steps of one tile after another into the ring of slots.
struct Loader {
  char const* queries;    ///< This thread's 16 bytes of the first step.
  char const* references; ///< And of the next step.
  int steps;
  int tiles_left;
  int tail_bytes; ///< Of a tile. They are not copied.
  int step = 0;
  int slot = 0;

  /// Commits a group even when nothing is left, so that groups can be counted.
  __device__ __forceinline__ void start_slot(char* shared) {
    char* to = shared + slot * steps_per_slot * step_bytes + threadIdx.x * 16;
#pragma unroll
    for (int i = 0; i < steps_per_slot; ++i, to += step_bytes) {
      if (tiles_left > 0 && step + i < steps) {
        __pipeline_memcpy_async(to, references, 16);
        __pipeline_memcpy_async(to + threads * 16, references + threads * 16, 16);
        __pipeline_memcpy_async(to + tile_step_bytes, queries + (step + i) * block_step_bytes, 16);
        references += tile_step_bytes;
      }
    }
    __pipeline_commit();
    slot = (slot + 1) % slots;
    step += steps_per_slot;
    if (step >= steps) {
      step = 0;
      --tiles_left;
      references += tail_bytes;
    }
  }
};

/// Adds one step's products. `queries` and `references` are this lane's rows for ldmatrix.
template <Product Kind, class Sum>
__device__ __forceinline__ void multiply(Sum (&sums)[2][warp_columns / 2], char const* queries,
                                         char const* references) {
  unsigned left[2][4];
  load_matrices(left[0], queries);
  load_matrices(left[1], queries + 16 * 16);
#pragma unroll
  for (int column = 0; column < warp_columns; column += 16) {
    unsigned right[4];
    load_matrices(right, references + column * 16);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      mma<Kind>(sums[half] + column / 2, left[half], right);
      mma<Kind>(sums[half] + column / 2 + 4, left[half], right + 2);
    }
  }
}

template <class Arithmetic, class Epilogue>
__global__ __launch_bounds__(threads, 1) void mma_filter(FilterTask const task, Grid const grid) {
  extern __shared__ __align__(128) char shared[];
  Grid::Work const work = grid.work(task, band_blocks);
  Stored<Arithmetic> const stored(task);
  int const steps = stored.steps;
  int const thread = static_cast<int>(threadIdx.x);
  int const lane = thread % 32;
  int const first_row = thread / 32 % 4 * 32;
  int const side = thread / 128;

  Loader loader{static_cast<char const*>(task.queries) + thread % 128 * 16 +
                    (work.band * band_blocks + side) * stored.block_bytes(),
                static_cast<char const*>(task.references) + thread * 16 +
                    work.first_tile * stored.tile_bytes(),
                steps, work.end_tile - work.first_tile, Arithmetic::tile_tail_bytes};
  for (int i = 1; i < slots; ++i) {
    loader.start_slot(shared);
  }
  char const* const queries = shared + tile_step_bytes + first_row / block_rows * block_step_bytes +
                              (lane / 16 * block_rows + first_row % block_rows + lane % 16) * 16;
  char const* const references =
      shared + (lane / 8 % 2 * tile_rows + side * warp_columns + lane / 16 * 8 + lane % 8) * 16;

  int const first_query = work.band * band_blocks * block_rows + first_row;
  bool const has_queries = first_query < task.query_count;
  Epilogue upper(task, first_query + lane / 4);
  Epilogue lower(task, first_query + lane / 4 + 16);
  Arithmetic arithmetic[2] = {{task, first_query + lane / 4}, {task, first_query + lane / 4 + 16}};
  Backlog backlogs[2];
  int slot = 0;
  for (int tile = work.first_tile; tile < work.end_tile; ++tile) {
    char const* const tail = static_cast<char const*>(task.references) +
                             (tile + 1) * stored.tile_bytes() -
                             (2 - side) * (Arithmetic::tile_tail_bytes / 2);
    if (lane * 32 < Arithmetic::tile_tail_bytes / 2) {
      asm volatile("prefetch.global.L1 [%0];" ::"l"(tail + lane * 32));
    }
    typename Arithmetic::Sum sums[2][warp_columns / 2] = {};
    for (int first = 0; first < steps; first += steps_per_slot) {
      __pipeline_wait_prior(slots - 2);
      __syncthreads(); // This slot has arrived, and everyone is done with the one before.
      loader.start_slot(shared);
#pragma unroll
      for (int i = 0; i < steps_per_slot; ++i) {
        if (has_queries && first + i < steps) {
          int const offset = (slot * steps_per_slot + i) * step_bytes;
          multiply<Arithmetic::product>(sums, queries + offset, references + offset);
        }
      }
      slot = (slot + 1) % slots;
    }
    unsigned const position = static_cast<unsigned>(tile) * tile_rows +
                              static_cast<unsigned>(side * warp_columns + lane % 4 * 2);
    arithmetic[0].start_tile(tail);
    arithmetic[1].start_tile(tail);
    upper.take(task, arithmetic[0], sums[0], position, backlogs[0]);
    lower.take(task, arithmetic[1], sums[1], position, backlogs[1]);
  }
  int const first_group = work.chunk * groups_per_tile + side * groups_per_tile / 2;
  upper.finish(task, first_group, backlogs[0]);
  lower.finish(task, first_group, backlogs[1]);
}

template <class Arithmetic>
int run(int device, cudaStream_t stream, FilterTask const& task) {
  auto const function = task.groups > 0
                            ? mma_filter<Arithmetic, Sampler<Arithmetic, warp_columns / 2>>
                            : mma_filter<Arithmetic, Scanner<Arithmetic, warp_columns / 2>>;
  return launch(device, stream,
                {reinterpret_cast<void const*>(function), threads,
                 slots * steps_per_slot * step_bytes, band_blocks * block_rows,
                 Stored<Arithmetic>(task).steps},
                task);
}

} // namespace

int run_mma_filter(int device, cudaStream_t stream, FilterTask const& task, Product product) {
  return with_arithmetic(product, [&](auto* kind) {
    return run<std::remove_pointer_t<decltype(kind)>>(device, stream, task);
  });
}

} // namespace kith::cuda
