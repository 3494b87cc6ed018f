#pragma once

// What both tensor-core filters do with a tile's scores, while those are still in registers.
//
// Of every 8 columns a thread holds two adjacent ones, in two rows that are 8 apart:
// scores[4 * i + 2 * row + column]. It takes them in groups of 16 to a row.

#include "scan/filter_task.hpp"

#include <math_constants.h>

namespace kith::cuda {

constexpr int group_size = 16;

__device__ constexpr int register_of(int row, int member) {
  return member / 2 * 4 + 2 * row + member % 2;
}

__device__ constexpr unsigned column_of(int member) {
  return static_cast<unsigned>(member / 2 * 8 + member % 2);
}

template <int Count>
__device__ __forceinline__ float group_maximum(float const (&scores)[Count], int row, int group) {
  float best = scores[register_of(row, group * group_size)];
#pragma unroll
  for (int member = group * group_size + 1; member < (group + 1) * group_size; ++member) {
    best = fmaxf(best, scores[register_of(row, member)]);
  }
  return best;
}

/// A thread's candidates wait here, in its local memory, because a place in a list takes an atomic
/// addition whose latency would stall the products. It is apart from Scanner, since an array with
/// a variable index would take the other members out of their registers.
struct Backlog {
  static constexpr int patience = 8;
  Candidate items[2][patience + group_size];
};

/// Appends the scores above their query's cut to its list.
template <int Count>
class Scanner {
public:
  __device__ Scanner(FilterTask const& task, int query) : query_(query) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      cuts_[row] =
          query + 8 * row < task.query_count ? task.lists.cuts[query + 8 * row] : CUDART_INF_F;
    }
  }

  /// `position` is that of the thread's first column.
  __device__ __forceinline__ void take(FilterTask const& task, float const (&scores)[Count],
                                       unsigned position, Backlog& backlog) {
    float best[2][groups];
    bool any = false;
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float row_best = best[row][0] = group_maximum(scores, row, 0);
#pragma unroll
      for (int group = 1; group < groups; ++group) {
        best[row][group] = group_maximum(scores, row, group);
        row_best = fmaxf(row_best, best[row][group]);
      }
      any |= row_best > cuts_[row];
    }
    if (!any) {
      return;
    }
#pragma unroll
    for (int row = 0; row < 2; ++row) {
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        if (best[row][group] > cuts_[row]) {
#pragma unroll
          for (int member = group * group_size; member < (group + 1) * group_size; ++member) {
            float const score = scores[register_of(row, member)];
            if (score > cuts_[row]) {
              backlog.items[row][waiting_[row]++] = {score, position + column_of(member)};
            }
          }
          if (waiting_[row] > Backlog::patience) {
            flush(task.lists, row, backlog);
          }
        }
      }
    }
  }

  __device__ __forceinline__ void finish(FilterTask const& task, int /*first_group*/,
                                         Backlog const& backlog) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      if (waiting_[row] > 0) {
        flush(task.lists, row, backlog);
      }
    }
  }

private:
  static constexpr int groups = Count / 2 / group_size;

  __device__ __forceinline__ void flush(CandidateLists const& lists, int row,
                                        Backlog const& backlog) {
    int const query = query_ + 8 * row;
    long long const first = atomicAdd(lists.counts + query, static_cast<unsigned>(waiting_[row]));
    if (first + waiting_[row] <= lists.capacity) {
      Candidate* const list = lists.items + query * lists.capacity + first;
#pragma unroll 1
      for (int i = 0; i < waiting_[row]; ++i) {
        list[i] = backlog.items[row][i];
      }
    } else {
      cuts_[row] = CUDART_INF_F; // The query will go round again.
    }
    waiting_[row] = 0;
  }

  int query_;
  float cuts_[2];
  int waiting_[2] = {};
};

/// Keeps the best score of each group, over all tiles.
template <int Count>
class Sampler {
public:
  __device__ Sampler(FilterTask const& /*task*/, int query) : query_(query) {
#pragma unroll
    for (int group = 0; group < groups; ++group) {
      best_[0][group] = best_[1][group] = -CUDART_INF_F;
    }
  }

  __device__ __forceinline__ void take(FilterTask const& /*task*/, float const (&scores)[Count],
                                       unsigned /*position*/, Backlog& /*backlog*/) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        best_[row][group] = fmaxf(best_[row][group], group_maximum(scores, row, group));
      }
    }
  }

  /// The four threads that share a row write their groups from `first_group` on.
  __device__ __forceinline__ void finish(FilterTask const& task, int first_group,
                                         Backlog const& /*backlog*/) const {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      int const query = query_ + 8 * row;
      if (query < task.query_count) {
        Candidate* const list = task.lists.items + query * task.lists.capacity + first_group;
#pragma unroll
        for (int group = 0; group < groups; ++group) {
          list[4 * group + static_cast<int>(threadIdx.x % 4)] = {best_[row][group], 0};
        }
      }
    }
  }

private:
  static constexpr int groups = Count / 2 / group_size;

  int query_;
  float best_[2][groups];
};

} // namespace kith::cuda
