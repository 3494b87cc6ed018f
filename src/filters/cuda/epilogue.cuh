#pragma once

// What both tensor-core filters do with a tile's scores, while those are still in registers.
// A thread takes them in groups of 16 to a row.

#include "filters/cuda/arithmetic.cuh"

#include <math_constants.h>

namespace kith::cuda {

constexpr int group_size = 16;

template <class Arithmetic>
__device__ __forceinline__ float group_maximum(Arithmetic const& arithmetic,
                                               typename Arithmetic::Sum const* sums, int row,
                                               int group) {
  float best = arithmetic.score(sums, row, group * group_size);
#pragma unroll
  for (int member = group * group_size + 1; member < (group + 1) * group_size; ++member) {
    best = fmaxf(best, arithmetic.score(sums, row, member));
  }
  return best;
}

/// A thread's candidates wait here, in its local memory, because a place in a list takes an atomic
/// addition whose latency would stall the products. It is apart from Scanner, since an array with
/// a variable index would take the other members out of their registers.
struct Backlog {
  static constexpr int patience = 12;
  static constexpr int batch = 4; ///< Loads that a thread has in flight.
  Candidate items[2][patience + tile_rows / 4];
};

/// Appends the scores above their query's score threshold to its list.
template <class Arithmetic, int Count>
class Scanner {
public:
  __device__ Scanner(FilterTask const& task, int query) : query_(query) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      score_thresholds_[row] = query + 8 * row < task.query_count
                                   ? task.lists.score_thresholds[query + 8 * row]
                                   : CUDART_INF_F;
    }
  }

  /// `position` is that of the thread's first column.
  __device__ __forceinline__ void take(FilterTask const& task, Arithmetic const& arithmetic,
                                       typename Arithmetic::Sum const (&sums)[Count],
                                       unsigned position, Backlog& backlog) {
    float best[2][groups];
#pragma unroll
    for (int group = 0; group < groups; ++group) {
      best[0][group] = group_maximum(arithmetic, sums, 0, group);
      best[1][group] = group_maximum(arithmetic, sums, 1, group);
    }
    bool any = false;
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float row_best = best[row][0];
#pragma unroll
      for (int group = 1; group < groups; ++group) {
        row_best = fmaxf(row_best, best[row][group]);
      }
      any |= row_best > score_thresholds_[row];
    }
    if (!__any_sync(~0U, any)) {
      return;
    }
    Arithmetic const again = arithmetic.afresh();
#pragma unroll
    for (int row = 0; row < 2; ++row) {
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        if (best[row][group] > score_thresholds_[row]) {
          defer(again, sums, row, group, best[row][group], position, backlog);
        }
      }
    }
    // A warp waits as long for one thread's flush as for all.
    if (__any_sync(~0U, max(waiting_[0], waiting_[1]) > Backlog::patience)) {
      finish(task, 0, backlog);
    }
  }

  __device__ __forceinline__ void finish(FilterTask const& task, int /*first_group*/,
                                         Backlog const& backlog) {
    CandidateLists const& lists = task.lists;
    unsigned firsts[2] = {};
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      if (waiting_[row] > 0) {
        firsts[row] =
            atomicAdd(lists.counts + query_ + 8 * row, static_cast<unsigned>(waiting_[row]));
      }
    }
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      if (static_cast<long long>(firsts[row]) + waiting_[row] > lists.capacity) {
        score_thresholds_[row] = CUDART_INF_F; // The query will go round again.
        waiting_[row] = 0;
      }
      Candidate* const list = lists.items + (query_ + 8 * row) * lists.capacity + firsts[row];
#pragma unroll 1
      for (int first = 0; first < waiting_[row]; first += Backlog::batch) {
        Candidate batch[Backlog::batch];
#pragma unroll
        for (int i = 0; i < Backlog::batch; ++i) {
          batch[i] = backlog.items[row][min(first + i, waiting_[row] - 1)];
        }
#pragma unroll
        for (int i = 0; i < Backlog::batch; ++i) {
          if (first + i < waiting_[row]) {
            list[first + i] = batch[i];
          }
        }
      }
      waiting_[row] = 0;
    }
  }

private:
  static constexpr int groups = Count / 2 / group_size;

  /// Puts those of a group that pass in the backlog. Mostly that is only the best.
  __device__ __forceinline__ void defer(Arithmetic const& arithmetic,
                                        typename Arithmetic::Sum const* sums, int row, int group,
                                        float best, unsigned position, Backlog& backlog) {
    int const first = group * group_size;
    unsigned passing = 0;
#pragma unroll
    for (int member = first + group_size - 1; member >= first; --member) {
      passing = __funnelshift_l(
          __float_as_uint(score_thresholds_[row] - arithmetic.score(sums, row, member)), passing,
          1);
    }
    if (__popc(passing) == 1) {
      backlog.items[row][waiting_[row]++] = {best,
                                             position + column_of(first + 31 - __clz(passing))};
      return;
    }
    Arithmetic const again = arithmetic.afresh();
#pragma unroll
    for (int member = first; member < first + group_size; ++member) {
      if ((passing >> (member - first) & 1) != 0) {
        backlog.items[row][waiting_[row]++] = {again.score(sums, row, member),
                                               position + column_of(member)};
      }
    }
  }

  int query_;
  float score_thresholds_[2];
  int waiting_[2] = {};
};

/// Keeps the best score of each group, over all tiles, and in int8 where it was.
template <class Arithmetic, int Count>
class Sampler {
public:
  __device__ Sampler(FilterTask const& /*task*/, int query) : query_(query) {
#pragma unroll
    for (int group = 0; group < groups; ++group) {
      best_[0][group] = best_[1][group] = -CUDART_INF_F;
    }
  }

  __device__ __forceinline__ void take(FilterTask const& /*task*/, Arithmetic const& arithmetic,
                                       typename Arithmetic::Sum const (&sums)[Count],
                                       unsigned position, Backlog& /*backlog*/) {
#pragma unroll
    for (int group = 0; group < groups; ++group) {
#pragma unroll
      for (int row = 0; row < 2; ++row) {
        float best = best_[row][group];
        if constexpr (keeps_positions) {
          // A score's last bits, which a guess can do without, say which member it is.
#pragma unroll
          for (int i = 0; i < group_size; ++i) {
            int const bits = __float_as_int(arithmetic.score(sums, row, group * group_size + i));
            best = fmaxf(best, __int_as_float((bits & -group_size) | i));
          }
          positions_[row][group] = best > best_[row][group] ? position : positions_[row][group];
        } else {
          best = fmaxf(best, group_maximum(arithmetic, sums, row, group));
        }
        best_[row][group] = best;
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
          int const member =
              group * group_size + (__float_as_int(best_[row][group]) & (group_size - 1));
          list[4 * group + static_cast<int>(threadIdx.x % 4)] = {
              best_[row][group], keeps_positions ? positions_[row][group] + column_of(member) : 0};
        }
      }
    }
  }

private:
  static constexpr int groups = Count / 2 / group_size;

  static constexpr bool keeps_positions = Arithmetic::product != Product::fp16;

  int query_;
  float best_[2][groups];
  unsigned positions_[2][groups] = {};
};

} // namespace kith::cuda
