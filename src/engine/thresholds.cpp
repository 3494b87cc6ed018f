#include "engine/thresholds.hpp"

#include "base/narrow.hpp"

namespace kith {
namespace {

template <class Value>
std::vector<double> evaluate(ExecutionSpace const& space, std::size_t queries, Value const& value) {
  auto const values = uninitialised<Vector<double>>(space, "Kith::Thresholds::offers", queries);
  Kokkos::parallel_for(
      "Kith::Thresholds::offer", range(space, narrow<std::int64_t>(queries)),
      KOKKOS_LAMBDA(std::int64_t query) { values(query) = value(query); });
  return fetch(space, values.data(), narrow<std::int64_t>(queries));
}

/// The key at `place` in each of the lists `rows`, and infinity for the other queries.
struct KeyAt {
  NeighbourLists lists;
  std::int64_t place;
  Range rows;

  KOKKOS_FUNCTION double operator()(std::int64_t query) const {
    bool const known = query >= rows.first && query - rows.first < rows.count;
    return known ? lists(query, place).key : HUGE_VAL;
  }
};

/// How many neighbours in a list are within its threshold.
struct CountWithin {
  NeighbourLists lists;
  Vector<double> thresholds;

  KOKKOS_FUNCTION double operator()(std::int64_t query) const {
    std::size_t count = 0;
    while (count < lists.extent(1) && lists(query, count).key <= thresholds(query)) {
      ++count;
    }
    return static_cast<double>(count);
  }
};

/// A value for each query, combined over ranks.
template <class Value>
std::vector<double> combined(Communicator const& comm, ExecutionSpace const& space,
                             Value const& value, Reduction reduction) {
  std::vector<double> values;
  comm.together([&] { values = evaluate(space, value.lists.extent(0), value); });
  comm.reduce(values, reduction);
  return values;
}

Vector<double> on_device(Communicator const& comm, ExecutionSpace const& space,
                         std::vector<double> const& keys) {
  Vector<double> thresholds;
  comm.together([&] { thresholds = upload(space, "Kith::Thresholds::pooled", keys); });
  return thresholds;
}

} // namespace

Vector<double> conservative_thresholds(Communicator const& comm, ExecutionSpace const& space,
                                       NeighbourLists const& lists) {
  Range const all{0, narrow<std::int64_t>(lists.extent(0))};
  auto const length = narrow<std::int64_t>(lists.extent(1));
  auto keys = combined(comm, space, KeyAt{lists, length - 1, all}, Reduction::minimum);
  if (comm.size() > 1) {
    KeyAt const part{lists, divide_up(length, comm.size()) - 1, all};
    auto const others = combined(comm, space, part, Reduction::maximum);
    std::transform(keys.begin(), keys.end(), others.begin(), keys.begin(),
                   [](double one, double other) { return std::min(one, other); });
  }
  return on_device(comm, space, keys);
}

Vector<double> guess_thresholds(Communicator const& comm, ExecutionSpace const& space,
                                NeighbourLists const& lists, Range rows, std::int64_t place) {
  return on_device(comm, space,
                   combined(comm, space, KeyAt{lists, place, rows}, Reduction::minimum));
}

std::vector<std::int64_t> unproved_queries(Communicator const& comm, ExecutionSpace const& space,
                                           NeighbourLists const& lists,
                                           Vector<double> const& thresholds) {
  auto const found = combined(comm, space, CountWithin{lists, thresholds}, Reduction::sum);
  std::vector<std::int64_t> queries;
  for (std::size_t query = 0; query < found.size(); ++query) {
    if (found[query] < static_cast<double>(lists.extent(1))) {
      queries.push_back(narrow<std::int64_t>(query));
    }
  }
  return queries;
}

} // namespace kith
