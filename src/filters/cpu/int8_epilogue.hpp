#pragma once

// What the int8 kernel does with one query's scores for a patch's references, while those are still
// in registers. `Isa` is as in int8_scan.hpp.

#include "filters/cpu/int8_kernels.hpp"

namespace kith::cpu {

/// Appends the scores above their query's score threshold to its list.
template <class Isa>
class Int8Emitter {
public:
  using Floats = typename Isa::Floats;
  static constexpr int width = sizeof(Floats) / 4;
  static constexpr int vectors = Isa::references / width;

  Int8Emitter(FilterTask const& task, Int8Work const& work)
      : lists_(task.lists), first_query_(work.first_query) {}

  __attribute__((always_inline)) void take(Floats const (&scores)[vectors], int query,
                                           std::int64_t position) {
    float const score_threshold = lists_.score_thresholds[query];
    Floats best = scores[0];
    for (int v = 1; v < vectors; ++v) {
      best = Isa::larger(best, scores[v]);
    }
    if (__builtin_expect(Isa::above(best, score_threshold) == 0, 1)) {
      return;
    }
    std::uint64_t passing = 0;
    float lanes[Isa::references];
    for (int v = 0; v < vectors; ++v) {
      passing |= std::uint64_t{Isa::above(scores[v], score_threshold)} << (v * width);
      __builtin_memcpy(lanes + v * width, &scores[v], sizeof(Floats));
    }
    waiting_for_[query - first_query_] += static_cast<std::uint32_t>(__builtin_popcountll(passing));
    for (; passing != 0; passing &= passing - 1) {
      int const lane = __builtin_ctzll(passing);
      backlog_[waiting_++] = {{lanes[lane], static_cast<std::uint32_t>(position + lane)}, query};
    }
    if (waiting_ > backlog_size - Isa::references) {
      finish();
    }
  }

  /// Takes one place in each list for all that wait, since threads share the counts.
  __attribute__((noinline)) void finish() {
    std::uint32_t places[most_band_queries];
    for (int i = 0; i < waiting_; ++i) {
      int const query = backlog_[i].query;
      std::uint32_t& count = waiting_for_[query - first_query_];
      std::uint32_t& place = places[query - first_query_];
      if (count > 0) {
        place = __atomic_fetch_add(lists_.counts + query, count, __ATOMIC_RELAXED);
        count = 0;
      }
      if (place < lists_.capacity) {
        lists_.items[query * lists_.capacity + place++] = backlog_[i].candidate;
      }
    }
    waiting_ = 0;
  }

private:
  struct Found {
    Candidate candidate;
    int query;
  };
  static constexpr int backlog_size = 4096;

  CandidateLists lists_;
  int first_query_;
  int waiting_ = 0;
  std::uint32_t waiting_for_[most_band_queries] = {};
  Found backlog_[backlog_size];
};

/// Keeps the best reference of each group, which is a place in a strip, over all tiles.
template <class Isa>
class Int8Sampler {
public:
  using Floats = typename Isa::Floats;
  using Ints = typename Isa::Ints;
  static constexpr int width = sizeof(Floats) / 4;
  static constexpr int vectors = Isa::references / width;
  static_assert(groups_per_tile == strip_rows);

  Int8Sampler(FilterTask const& task, Int8Work const& work)
      : lists_(task.lists), work_(work), is_final_(task.is_final) {
    for (int i = 0; i < work.end_query - work.first_query; ++i) {
      for (Best& best : best_[i]) {
        best = {Floats{} - __builtin_inff(), Floats{} - __builtin_inff(), Ints{}};
      }
    }
  }

  __attribute__((always_inline)) void take(Floats const (&scores)[vectors], int query,
                                           std::int64_t position) {
    for (int part = 0; part < parts; ++part) {
      Best best = best_[query - work_.first_query][part];
      for (int v = part; v < vectors; v += parts) {
        Ints const strip = Ints{} + static_cast<int>(position / strip_rows + v / parts);
        best.others = Isa::larger(best.others, scores[v] < best.scores ? scores[v] : best.scores);
        best.strips = scores[v] > best.scores ? strip : best.strips;
        best.scores = Isa::larger(best.scores, scores[v]);
      }
      best_[query - work_.first_query][part] = best;
    }
  }

  void finish() const {
    for (int query = work_.first_query; query < work_.end_query; ++query) {
      Candidate* const list = lists_.items + query * lists_.capacity + work_.chunk * strip_rows;
      Best const(&bests)[parts] = best_[query - work_.first_query];
      float threshold = lists_.score_thresholds[query];
      for (int place = 0; place < strip_rows && is_final_; ++place) {
        float const other = bests[place / width].others[place % width];
        threshold = other > threshold ? other : threshold;
      }
      std::uint32_t count = 0;
      for (int place = 0; place < strip_rows; ++place) {
        Best const& best = bests[place / width];
        auto const strip = static_cast<std::uint32_t>(best.strips[place % width]);
        list[count] = {best.scores[place % width],
                       strip * strip_rows + static_cast<std::uint32_t>(place)};
        count += static_cast<unsigned>(!is_final_) |
                 static_cast<unsigned>(best.scores[place % width] > threshold);
      }
      if (is_final_) {
        lists_.counts[query] = count;
        lists_.score_thresholds[query] = threshold;
      }
    }
  }

private:
  static constexpr int parts = strip_rows / width;
  struct Best {
    Floats scores;
    Floats others; ///< The best of the rest.
    Ints strips;
  };

  CandidateLists lists_;
  Int8Work work_;
  bool is_final_;
  Best best_[most_band_queries][parts];
};

} // namespace kith::cpu
