#pragma once

// The kinds of product. Each takes 32 bytes of each row in a step, so only the instruction
// differs, and what turns its sums into scores.
//
// Of every 8 columns of the sums a thread holds two adjacent ones, in two rows that are 8 apart:
// sums[4 * i + 2 * row + column].

#include "filters/cuda/tensor_filters.hpp"

namespace kith::cuda {

constexpr int tile_step_bytes = tile_rows * 32;
constexpr int block_step_bytes = block_rows * 32;

/// A thread's columns are its members.
__device__ constexpr int register_of(int row, int member) {
  return member / 2 * 4 + 2 * row + member % 2;
}

__device__ constexpr unsigned column_of(int member) {
  return static_cast<unsigned>(member / 2 * 8 + member % 2);
}

/// Its sums are the scores.
struct Fp16 {
  using Sum = float;
  static constexpr Product product = Product::fp16;
  static constexpr int depth_per_step = 16;
  static constexpr int tile_tail_bytes = 0;
  static constexpr int block_tail_bytes = 0;

  __device__ Fp16(FilterTask const& /*task*/, int /*query*/) {}

  __device__ void start_tile(void const* /*tail*/) {}
  __device__ Fp16 afresh() const { return *this; }
  __device__ float score(Sum const* sums, int row, int member) const {
    return sums[register_of(row, member)];
  }
};

struct Int8 {
  using Sum = int;
  static constexpr Product product = Product::int8;
  static constexpr int depth_per_step = 8;
  static constexpr int tile_tail_bytes = tile_rows / 2 * sizeof(PairTerms);
  static constexpr int block_tail_bytes = block_rows * sizeof(float);

  /// `query` is the thread's first row.
  __device__ Int8(FilterTask const& task, int query) {
    float const* const end = static_cast<float const*>(task.queries) +
                             std::int64_t{query / block_rows + 1} * block_rows * (task.depth + 1);
    scales_[0] = end[query % block_rows - block_rows];
    scales_[1] = end[query % block_rows - block_rows + 8];
  }

  /// `tail` is at the terms of the warp's first column.
  __device__ void start_tile(void const* tail) {
    terms_ = static_cast<PairTerms const*>(tail) + threadIdx.x % 4;
  }

  /// A copy that the compiler cannot tell from another, so that it computes scores again and does
  /// not keep them. There are no registers for that.
  __device__ Int8 afresh() const {
    Int8 copy = *this;
    copy.zero_ += static_cast<int>(blockIdx.y);
    copy.terms_ += blockIdx.y;
    return copy;
  }

  __device__ __forceinline__ float score(Sum const* sums, int row, int member) const {
    PairTerms const terms = terms_[member / 2 * 4];
    return fmaf(static_cast<float>(sums[register_of(row, member)] + zero_) *
                    terms.scale[member % 2],
                scales_[row], terms.bias[member % 2]);
  }

private:
  float scales_[2];
  PairTerms const* terms_ = nullptr;
  int zero_ = 0;
};

/// Counts the bits that two rows have in common.
struct Bits : Int8 {
  static constexpr Product product = Product::bits;

  using Int8::Int8;
  __device__ Bits(Int8 const& same) : Int8(same) {}
};

/// Calls `function` with a null pointer to the arithmetic of a product.
template <class Function>
int with_arithmetic(Product product, Function const& function) {
  return product == Product::fp16   ? function(static_cast<Fp16*>(nullptr))
         : product == Product::int8 ? function(static_cast<Int8*>(nullptr))
                                    : function(static_cast<Bits*>(nullptr));
}

/// The sizes of a prepared copy.
template <class Arithmetic>
struct Stored {
  int steps;

  __host__ __device__ explicit Stored(FilterTask const& task)
      : steps(task.depth / Arithmetic::depth_per_step) {}

  __host__ __device__ std::int64_t tile_bytes() const {
    return steps * tile_step_bytes + Arithmetic::tile_tail_bytes;
  }
  __host__ __device__ std::int64_t block_bytes() const {
    return steps * block_step_bytes + Arithmetic::block_tail_bytes;
  }
};

} // namespace kith::cuda
