#pragma once

#include <kith/error.hpp>
#include <kith/options.hpp>
#include <kith/points.hpp>
#include <kith/restriction.hpp>
#include <kith/result.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

namespace kith {

/// The distances that an index of `Distance` gives for queries: double if either is.
template <class Distance, class Queries, class = void>
struct WiderDistance {
  using Type = Distance;
};

template <class Distance, class View>
struct WiderDistance<Distance, View, std::void_t<typename View::non_const_value_type>> {
  using Type = std::common_type_t<Distance, DistanceOf<View>>;
};

/// Names that type if `Queries` is Points or a view.
template <class Distance, class Queries>
using DistanceFor = std::enable_if_t<std::is_convertible_v<Queries, Points>,
                                     typename WiderDistance<Distance, Queries>::Type>;

/// The part of Index that does not depend on the type of the distances.
class IndexBase {
public:
  IndexBase(ExecutionSpace const& space, Points const& references, Options const& options = {});

  std::int64_t size() const;
  std::int64_t dimension() const;
  /// The filter that searches start with; never Filter::automatic.
  Filter filter() const;
  /// Counts over all searches so far.
  Statistics statistics() const;
  Summary summary(ExecutionSpace const& space = {}) const;

  /// How many references radius() would give each query.
  Counts count(ExecutionSpace const& space, Points const& queries, Radii const& radii,
               Restriction const& restriction = {}) const {
    return count_for(space, {queries}, radii, restriction);
  }
  Counts count(ExecutionSpace const& space, Radii const& radii, Self self = Self::exclude,
               Restriction const& restriction = {}) const {
    return count_for(space, {{}, self}, radii, restriction);
  }

protected:
  /// Points, or with `self` the references: all, or the run of them that `points` is.
  struct Queries {
    Points points;
    std::optional<Self> self = std::nullopt;
  };

  template <class Distance>
  Neighbours<Distance> search_as(ExecutionSpace const& space, Queries const& queries,
                                 std::int64_t k, Restriction const& restriction) const;
  template <class Distance>
  NeighboursWithin<Distance> radius_as(ExecutionSpace const& space, Queries const& queries,
                                       Radii const& radii, Restriction const& restriction) const;
  Counts count_for(ExecutionSpace const& space, Queries const& queries, Radii const& radii,
                   Restriction const& restriction) const;

private:
  struct State;
  std::shared_ptr<State> state_;
};

/// References on one device, ready for exact search. Copies share them. Calls return when their
/// work is complete, and searches from several threads take turns.
///
/// `Distance` is deduced from the references' view; name it to get another type. Queries are Points
/// or a view. Calls without them search the references among themselves.
template <class Distance = float>
class Index : public IndexBase {
public:
  Index(ExecutionSpace const& space, Points const& references, Options const& options = {})
      : IndexBase(space, references, options) {}

  /// The k nearest references of each query.
  template <class View = Points, class Result = DistanceFor<Distance, View>>
  Neighbours<Result> search(ExecutionSpace const& space, View const& queries, std::int64_t k,
                            Restriction const& restriction = {}) const {
    return search_as<Result>(space, {queries}, k, restriction);
  }
  Neighbours<Distance> search(ExecutionSpace const& space, std::int64_t k,
                              Self self = Self::exclude,
                              Restriction const& restriction = {}) const {
    return search_as<Distance>(space, {{}, self}, k, restriction);
  }

  /// The references at a distance of at most the radius; for the inner product, at least.
  template <class View = Points, class Result = DistanceFor<Distance, View>>
  NeighboursWithin<Result> radius(ExecutionSpace const& space, View const& queries,
                                  Radii const& radii, Restriction const& restriction = {}) const {
    return radius_as<Result>(space, {queries}, radii, restriction);
  }
  NeighboursWithin<Distance> radius(ExecutionSpace const& space, Radii const& radii,
                                    Self self = Self::exclude,
                                    Restriction const& restriction = {}) const {
    return radius_as<Distance>(space, {{}, self}, radii, restriction);
  }
};

template <class Data, class... Properties>
Index(ExecutionSpace const&, Kokkos::View<Data, Properties...> const&, Options const& = {})
    -> Index<DistanceOf<Kokkos::View<Data, Properties...>>>;

} // namespace kith
