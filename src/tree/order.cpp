#include "tree/order.hpp"

#include "base/narrow.hpp"
#include "base/sort.hpp"
#include "metrics/direct.hpp"
#include "tree/hilbert.hpp"

#include <algorithm>

namespace kith::tree {
namespace {

/// More points in one bin than this make a run that is ordered again.
constexpr std::int64_t most_in_bin = 2 * width;
constexpr int most_rounds = 16;

/// Consecutive places in the order, and where their items are in a round.
struct Run {
  std::uint32_t place;
  std::uint32_t item;
};

/// Integers that are ordered as the floats with these bits are. It is its own inverse.
KOKKOS_FORCEINLINE_FUNCTION std::int32_t ordered(std::int32_t bits) {
  return bits < 0 ? bits ^ INT32_MAX : bits;
}

/// Orders all runs with one sort: a code is the number of a run and then a place on its curve.
struct Round {
  float* positions;
  int axes;
  std::uint32_t* rows;
  Run* runs;           ///< Null in the first round, which has all rows in one.
  std::int32_t* boxes; ///< For each run and axis, ordered(): the least value, and minus the most.
  std::int64_t run_count;
  std::int64_t item_count;
  int code_bits;

  KOKKOS_FUNCTION Run run(std::int64_t number) const {
    return runs != nullptr ? runs[number] : Run{0, 0};
  }
  KOKKOS_FUNCTION std::int64_t end_of(std::int64_t number) const {
    return number + 1 < run_count ? runs[number + 1].item : item_count;
  }
  KOKKOS_FUNCTION std::int64_t run_of(std::int64_t item) const {
    return partition_point(run_count - 1, [&](std::int64_t i) { return runs[i + 1].item <= item; });
  }
  KOKKOS_FUNCTION std::int64_t row_of(std::int64_t number, std::int64_t item) const {
    return runs != nullptr ? rows[runs[number].place + (item - runs[number].item)] : item;
  }
  KOKKOS_FUNCTION float low(std::int64_t number, int axis) const {
    return same_bits<float>(ordered(boxes[2 * (number * axes + axis)]));
  }
  /// The longest side of a run's box.
  KOKKOS_FUNCTION float extent(std::int64_t number) const {
    float longest = 0;
    for (int axis = 0; axis < axes; ++axis) {
      float const high = -same_bits<float>(ordered(boxes[2 * (number * axes + axis) + 1]));
      longest = larger(longest, high - low(number, axis));
    }
    return longest;
  }
};

/// Measures positions from the first of their run, so that float32 resolves any run.
void centre_runs(ExecutionSpace const& space, Round const& round, Placement const& placement,
                 Points const& points) {
  Kokkos::parallel_for(
      "Kith::Tree::centre_runs", range(space, round.item_count), KOKKOS_LAMBDA(std::int64_t item) {
        std::int64_t const run = round.run_of(item);
        std::int64_t const row = round.row_of(run, item);
        double own[most_axes];
        double first[most_axes];
        placement.read_finely(points, row, own);
        placement.read_finely(points, round.rows[round.runs[run].place], first);
        for (int axis = 0; axis < round.axes; ++axis) {
          round.positions[row * round.axes + axis] =
              static_cast<float>(clamped(own[axis] - first[axis], Placement::farthest));
        }
      });
}

template <int Axes>
void measure_runs(ExecutionSpace const& space, Round const& round) {
  Kokkos::parallel_for(
      "Kith::Tree::clear_runs", range(space, 2 * round.run_count * round.axes),
      KOKKOS_LAMBDA(std::int64_t i) { round.boxes[i] = infinite; });
  std::int64_t const size = on_gpu ? std::max<std::int64_t>(round.item_count >> 16, 16) : 4096;
  Kokkos::parallel_for(
      "Kith::Tree::measure_runs", range(space, divide_up(round.item_count, size)),
      KOKKOS_LAMBDA(std::int64_t part) {
        std::int64_t item = part * size;
        std::int64_t const end = least(item + size, round.item_count);
        for (std::int64_t run = round.run_of(item); item < end; ++run) {
          float box[2 * Axes];
          for (float& value : box) {
            value = HUGE_VALF;
          }
          std::int64_t const stop = least(end, round.end_of(run));
          KITH_UNROLL_LOADS
          for (; item < stop; ++item) {
            float const* const position = round.positions + round.row_of(run, item) * round.axes;
            KITH_EACH
            for (int axis = 0; axis < Axes; ++axis) {
              float const value = position[least(axis, round.axes - 1)];
              box[2 * axis] = smaller(box[2 * axis], value);
              box[2 * axis + 1] = smaller(box[2 * axis + 1], -value);
            }
          }
          std::int32_t* const shared = round.boxes + 2 * run * round.axes;
          KITH_EACH
          for (int i = 0; i < 2 * Axes; ++i) {
            std::int32_t const value = ordered(same_bits<std::int32_t>(box[i]));
            if (i < 2 * round.axes && value < shared[i]) {
              Kokkos::atomic_fetch_min(shared + i, value);
            }
          }
        }
      });
}

template <int Axes>
KITH_HOT_FUNCTION void encode_packet(Round const& round, std::int64_t first, Item* items) {
  int const levels = least(most(round.code_bits / round.axes, 1), 24);
  int const surplus = most(levels * round.axes - round.code_bits, 0);
  auto const last_bin = static_cast<float>((1 << levels) - 1);
  std::uint32_t bins[Axes][packet_size] = {};
  std::uint32_t codes[packet_size];
  auto const count = static_cast<int>(least<std::int64_t>(packet_size, round.item_count - first));
  std::int64_t run = round.run_of(first) - 1;
  std::int64_t end = 0;
  float factor = 0;
  for (int lane = 0; lane < count; ++lane) {
    if (first + lane >= end) {
      end = round.end_of(++run);
      factor = (last_bin + 1) / larger(round.extent(run), 0x1p-100F);
    }
    std::int64_t const row = round.row_of(run, first + lane);
    KITH_EACH
    for (int axis = 0; axis < Axes; ++axis) {
      if (axis < round.axes) {
        float const offset = round.positions[row * round.axes + axis] - round.low(run, axis);
        bins[axis][lane] = static_cast<std::uint32_t>(smaller(offset * factor, last_bin));
      }
    }
    items[first + lane] =
        (static_cast<Item>(run) << round.code_bits << 32U) + static_cast<Item>(row);
  }
  hilbert_codes(bins, round.axes, levels, codes);
  for (int lane = 0; lane < count; ++lane) {
    items[first + lane] += Item{codes[lane] >> surplus} << 32U;
  }
}

template <int Axes>
void encode(ExecutionSpace const& space, Round const& round, Item* items) {
  measure_runs<Axes>(space, round);
  Kokkos::parallel_for(
      "Kith::Tree::encode", range(space, divide_up(round.item_count, packet_size)),
      KOKKOS_LAMBDA(std::int64_t i) { encode_packet<Axes>(round, i * packet_size, items); });
}

/// Writes the sorted rows back, and lists the next round's runs. `tally` counts those in its upper
/// half and their items in its lower, so that one addition gives a run both its numbers.
void settle(ExecutionSpace const& space, Round const& round, Item const* items, Run* next,
            std::uint64_t* tally) {
  Kokkos::deep_copy(space, Vector<std::uint64_t>(tally, 1), 0);
  Kokkos::parallel_for(
      "Kith::Tree::settle", range(space, round.item_count), KOKKOS_LAMBDA(std::int64_t i) {
        Item const code = items[i] >> 32U;
        auto const number = static_cast<std::int64_t>(code >> round.code_bits);
        Run const run = round.run(number);
        auto const place = static_cast<std::uint32_t>(run.place + (i - run.item));
        round.rows[place] = static_cast<std::uint32_t>(items[i]);
        auto const shares_bin = [&](std::int64_t step) {
          return i + step >= 0 && i + step < round.item_count && items[i + step] >> 32U == code;
        };
        if (shares_bin(most_in_bin) && !shares_bin(-1) && round.extent(number) > 0x1p-100F) {
          std::int64_t reach = 2 * most_in_bin;
          while (shares_bin(reach)) {
            reach *= 2;
          }
          auto const length = static_cast<std::uint64_t>(partition_point(reach, shares_bin));
          std::uint64_t const before =
              Kokkos::atomic_fetch_add(tally, (std::uint64_t{1} << 32U) + length);
          next[before >> 32U] = {place, static_cast<std::uint32_t>(before)};
        }
      });
}

std::int64_t most_runs(std::int64_t count) {
  return count / most_in_bin + 1;
}

} // namespace

std::int64_t order_bytes(std::int64_t count, int axes) {
  return 2 * count * std::int64_t{sizeof(Item)} + sort_scratch_bytes(count) +
         2 * most_runs(count) * (std::int64_t{sizeof(Run)} + axes * std::int64_t{sizeof(float)}) +
         8 * Workspace::alignment;
}

bool order_by_curve(ExecutionSpace const& space, Placement const& placement, Points const& points,
                    bool finely, float* positions, std::uint32_t* rows, Workspace& workspace) {
  std::int64_t const count = points.rows;
  int const axes = placement.axes;
  Item* items = workspace.take<Item>(count);
  Item* spare = workspace.take<Item>(count);
  char* const scratch = workspace.take<char>(sort_scratch_bytes(count));
  Run* const runs[] = {workspace.take<Run>(most_runs(count)),
                       workspace.take<Run>(most_runs(count))};
  auto* const boxes = workspace.take<std::int32_t>(2 * most_runs(count) * axes);
  auto* const tally = workspace.take<std::uint64_t>(1);
  Round round{positions, axes, rows, nullptr, boxes, 1, count, 32};
  bool overwritten = false;
  for (int i = 0; i < most_rounds && round.run_count > 0; ++i) {
    if (finely && i > 0) {
      centre_runs(space, round, placement, points);
      overwritten = true;
    }
    axes <= 3 ? encode<3>(space, round, items) : encode<most_axes>(space, round, items);
    sort_by_code(space, items, spare, round.item_count, scratch, 32);
    settle(space, round, items, runs[i % 2], tally);
    std::uint64_t const counted = fetch(space, tally);
    round.runs = runs[i % 2];
    round.run_count = narrow<std::int64_t>(counted >> 32U);
    round.item_count = narrow<std::int64_t>(counted & UINT32_MAX);
    for (round.code_bits = 32; round.run_count > std::int64_t{1} << (32 - round.code_bits);) {
      --round.code_bits;
    }
  }
  return overwritten;
}

} // namespace kith::tree
