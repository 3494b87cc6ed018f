#include "query/finish.hpp"

#include "query/distances.hpp"

namespace kith {
namespace {

/// Which query a list belongs to.
struct Owners {
  std::int64_t const* rows;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](std::int64_t list) const {
    return rows != nullptr ? rows[list] : list;
  }
};

std::int64_t count_of(NeighbourLists const& lists) {
  return static_cast<std::int64_t>(lists.extent(0));
}

void copy_lists(ExecutionSpace const& space, NeighbourLists const& lists, Owners owners,
                Neighbour* to) {
  auto const length = static_cast<std::int64_t>(lists.extent(1));
  Kokkos::parallel_for(
      "Kith::Finish::copy", range(space, count_of(lists) * length), KOKKOS_LAMBDA(std::int64_t i) {
        to[owners[i / length] * length + i % length] = lists.data()[i];
      });
  space.fence();
}

/// Takes each query's own row out of its list, or else the last, and puts it first. `keys` are the
/// queries' keys with themselves, if those are wanted.
void place_self(ExecutionSpace const& space, NeighbourLists const& lists, Owners owners,
                Selves const& selves, double const* keys) {
  auto const last = static_cast<std::int64_t>(lists.extent(1)) - 1;
  Kokkos::parallel_for(
      "Kith::Finish::place_self", range(space, count_of(lists)), KOKKOS_LAMBDA(std::int64_t i) {
        Neighbour* const list = &lists(i, 0);
        std::int64_t const self = selves[owners[i]];
        std::int64_t place = 0;
        while (place < last && list[place].index != self) {
          ++place;
        }
        for (; place > 0; --place) {
          list[place] = list[place - 1];
        }
        list[0] = {keys != nullptr ? keys[owners[i]] : 0.0, self};
      });
}

/// Makes padding of the neighbours above their query's threshold, from place `first` on.
void pad_beyond(ExecutionSpace const& space, NeighbourLists const& lists, Owners owners,
                double const* thresholds, std::int64_t first) {
  auto const last = static_cast<std::int64_t>(lists.extent(1)) - 1;
  Kokkos::parallel_for(
      "Kith::Finish::pad", range(space, count_of(lists)), KOKKOS_LAMBDA(std::int64_t i) {
        for (auto at = last; at >= first && lists(i, at).key > thresholds[owners[i]]; --at) {
          lists(i, at) = Neighbour::padding();
        }
      });
}

/// Writes the last k of each list. Returns the first that cannot be given, if it is among them.
template <class Distance>
std::int64_t write_rows(ExecutionSpace const& space, NeighbourLists const& lists, Owners owners,
                        FinalRows const& rows, Distance* distances) {
  std::int64_t const k = rows.k;
  std::int64_t const skipped = static_cast<std::int64_t>(lists.extent(1)) - k;
  std::int64_t const threads = on_gpu ? k : 1; // For each list.
  std::int64_t fault = 0;
  Kokkos::parallel_reduce(
      "Kith::Finish::write", range(space, count_of(lists) * threads),
      KOKKOS_LAMBDA(std::int64_t thread, std::int64_t & least) {
        std::int64_t const i = on_gpu ? thread / k : thread;
        for (std::int64_t rank = on_gpu ? thread % k : 0; rank < k; rank += threads) {
          std::int64_t const at = owners[i] * k + rank;
          if (!report(rows.definition, lists(i, skipped + rank), rows.indices[at], distances[at]) &&
              i * k + rank < least) {
            least = i * k + rank;
          }
        }
      },
      Kokkos::Min<std::int64_t>(fault));
  return fault;
}

} // namespace

void finish(ExecutionSpace const& space, Queries const& queries, NeighbourLists const& lists,
            Destination const& destination, std::int64_t const* rows) {
  if (count_of(lists) == 0) {
    return;
  }
  Owners const owners{rows};
  if (!destination.is_final()) {
    copy_lists(space, lists, owners, destination.lists);
    return;
  }
  FinalRows const& to = destination.rows;
  Vector<double> const keys =
      to.self_first ? own_keys(space, queries.points, to.definition) : Vector<double>();
  if (queries.selves.exist()) {
    place_self(space, lists, owners, queries.selves, keys.size() > 0 ? keys.data() : nullptr);
  }
  if (queries.thresholds != nullptr) {
    pad_beyond(space, lists, owners, queries.thresholds, queries.selves.exist() ? 1 : 0);
  }
  std::int64_t const fault = to.wide_distances != nullptr
                                 ? write_rows(space, lists, owners, to, to.wide_distances)
                                 : write_rows(space, lists, owners, to, to.narrow_distances);
  if (std::int64_t const list = fault / to.k; list < count_of(lists)) {
    refuse_distance(
        to.definition, queries.first + (rows != nullptr ? fetch(space, rows + list) : list),
        fetch(space, lists.data() + (list + 1) * destination.length - to.k + fault % to.k));
  }
}

void renumber(ExecutionSpace const& space, Neighbour* items, std::int64_t count,
              std::int64_t const* indices) {
  Kokkos::parallel_for(
      "Kith::Finish::renumber", range(space, count), KOKKOS_LAMBDA(std::int64_t i) {
        if (items[i].index != Neighbour::padding().index) {
          items[i].index = indices[items[i].index];
        }
      });
}

} // namespace kith
