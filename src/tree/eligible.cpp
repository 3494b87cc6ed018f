#include "tree/eligible.hpp"

#include "base/narrow.hpp"
#include "base/sort.hpp"

namespace kith::tree {
namespace {

KOKKOS_INLINE_FUNCTION bool starts_group(Eligibility const& eligibility, std::int64_t place) {
  return place == 0 || eligibility.groups[eligibility.row_at(place)] !=
                           eligibility.groups[eligibility.row_at(place - 1)];
}

/// The distinct groups of the `size` allowed rows, rising.
Vector<std::int64_t> distinct_groups(ExecutionSpace const& space, Eligibility const& eligibility,
                                     std::int64_t size) {
  std::int64_t count = 0;
  Kokkos::parallel_reduce(
      "Kith::Tree::count_groups", range(space, size),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum) {
        sum += starts_group(eligibility, i) ? 1 : 0;
      },
      count);
  auto ids = uninitialised<Vector<std::int64_t>>(space, "Kith::Tree::group_ids", count);
  Kokkos::parallel_scan(
      "Kith::Tree::list_groups", range(space, size),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum, bool last_pass) {
        if (starts_group(eligibility, i)) {
          if (last_pass) {
            ids[sum] = eligibility.groups[eligibility.row_at(i)];
          }
          ++sum;
        }
      });
  return ids;
}

/// A stable sort of rows by the place of their group among `ids`, which may be none. Rows that are
/// not allowed come last. `from` may be `to`.
void sort_rows(ExecutionSpace const& space, Vector<std::int64_t> const& ids,
               std::int64_t const* groups, std::uint8_t const* allowed, std::uint32_t const* from,
               std::uint32_t* to, std::int64_t count, Workspace& workspace) {
  Item* items = workspace.take<Item>(count);
  Item* spare = workspace.take<Item>(count);
  auto const known = narrow<std::int64_t>(ids.size());
  Kokkos::parallel_for(
      "Kith::Tree::encode_groups", range(space, count), KOKKOS_LAMBDA(std::int64_t i) {
        std::uint32_t const row = from[i];
        std::int64_t const code =
            allowed != nullptr && allowed[row] == 0
                ? known + 1
                : partition_point(known, [&](std::int64_t j) { return ids[j] < groups[row]; });
        items[i] = (static_cast<Item>(code) << 32U) + row;
      });
  int bits = 1;
  while ((known + 1) >> bits != 0) {
    ++bits;
  }
  sort_by_code(space, items, spare, count, workspace.take<char>(sort_scratch_bytes(count)), bits);
  Kokkos::parallel_for(
      "Kith::Tree::settle_groups", range(space, count),
      KOKKOS_LAMBDA(std::int64_t i) { to[i] = static_cast<std::uint32_t>(items[i]); });
}

/// `below` is the number of points, or of nodes on the level below.
void fill_level(ExecutionSpace const& space, TreeView const& tree, std::int64_t const* groups,
                int level, std::int64_t below) {
  Kokkos::parallel_for(
      "Kith::Tree::fill_groups", range(space, slots_above(below)),
      KOKKOS_LAMBDA(std::int64_t node) {
        GroupRange all{INT64_MAX, INT64_MIN};
        for (auto child = node * width; child < least(below, (node + 1) * width); ++child) {
          all.include(level == 0 ? GroupRange{groups[tree.rows[child]], groups[tree.rows[child]]}
                                 : tree.groups[tree.slot_of(level - 1, child)]);
        }
        tree.groups[tree.slot_of(level, node)] = all;
      });
}

} // namespace

std::int64_t EligibleTree::bytes(std::int64_t rows, int axes) {
  // Each row may have a group of its own. The sort has ended before the nodes are made.
  return 8 * rows +
         most(4 * rows + sorting_bytes(rows),
              Tree::bytes(rows, axes) + count_slots(rows) * std::int64_t{sizeof(GroupRange)});
}

EligibleTree::EligibleTree(ExecutionSpace const& space, TreeView const& whole,
                           Eligibility const& eligibility)
    : view_(whole) {
  std::int64_t const size = eligibility.allowed != nullptr ? eligibility.order_size : whole.size;
  if (eligibility.rule == Groups::own) {
    ids_ = distinct_groups(space, eligibility, size);
  }
  if (size < whole.size || ids_.size() > 1) {
    rows_ = uninitialised<Vector<std::uint32_t>>(space, "Kith::Tree::eligible_rows", whole.size);
    {
      Workspace sorting("Kith::Tree::sorting");
      sorting.reset(space, sorting_bytes(whole.size));
      sort_rows(space, ids_, eligibility.groups, eligibility.allowed, whole.rows, rows_.data(),
                whole.size, sorting);
      space.fence();
    }
    view_ = part_.emplace(space, whole, rows_, size).view();
  }
  if (eligibility.rule != Groups::all) {
    groups_ = uninitialised<Vector<GroupRange>>(space, "Kith::Tree::groups", count_slots(size));
    view_.groups = groups_.data();
    view_.own_groups = eligibility.rule == Groups::own;
    std::int64_t below = size;
    for (int level = 0; level < view_.height; ++level, below = divide_up(below, width)) {
      fill_level(space, view_, eligibility.groups, level, below);
    }
  }
}

void EligibleTree::order_by_group(ExecutionSpace const& space, std::int64_t const* query_groups,
                                  std::uint32_t const* from, std::uint32_t* to, std::int64_t count,
                                  Workspace& workspace) const {
  sort_rows(space, ids_, query_groups, nullptr, from, to, count, workspace);
}

} // namespace kith::tree
