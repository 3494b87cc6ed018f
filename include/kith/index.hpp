#pragma once

#include <kith/clusters.hpp>
#include <kith/error.hpp>
#include <kith/options.hpp>
#include <kith/plan.hpp>
#include <kith/request.hpp>

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <variant>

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

class Communicator;

/// The part of Index and DistributedIndex that does not depend on the type of the distances.
class IndexBase {
public:
  using References = std::variant<Points, RowSource>;

  IndexBase(ExecutionSpace const& space, References const& references, Options const& options = {});
  IndexBase(Communicator const& ranks, ExecutionSpace const& space, References const& references,
            Options const& options = {}, ExchangeOptions const& exchange = {});

  // These are never collective.

  /// The number of references, on all ranks.
  std::int64_t size() const;
  std::int64_t dimension() const;
  /// The index of this rank's first reference.
  std::int64_t index_offset() const;
  /// The filter that scans use; never Filter::automatic.
  Filter filter() const;
  /// Of this rank, over all searches so far.
  Statistics statistics() const;
  Seconds seconds() const;
  ExchangeStatistics exchange_statistics() const;

  Summary summary(ExecutionSpace const& space = {}) const;

  /// The whole result for this rank's queries. Of a RowSource, each rank has an equal slice.
  Result answer(ExecutionSpace const& space, Request const& request,
                Restriction const& restriction = {}) const;
  /// The same in batches.
  void answer(ExecutionSpace const& space, Request const& request, Restriction const& restriction,
              Receiver const& receiver) const;
  /// Checks a request, and says how it would be answered now. It reads no rows.
  Plan plan(Request const& request, Restriction const& restriction = {},
            Receiver const& receiver = {}) const;

  /// How many references radius() would give each query.
  Counts count(ExecutionSpace const& space, Points const& queries, Radii const& radii,
               Restriction const& restriction = {}) const {
    return std::get<Counts>(answer(space, {Kind::count, queries, 0, radii}, restriction));
  }
  Counts count(ExecutionSpace const& space, Radii const& radii, Self self = Self::exclude,
               Restriction const& restriction = {}) const {
    return std::get<Counts>(answer(space, {Kind::count, self, 0, radii}, restriction));
  }

  /// DBSCAN, which with `min_samples` 1 is friends-of-friends. A core point has that many
  /// references within the radius, itself included.
  Clusters clusters(ExecutionSpace const& space, Radii const& radius, std::int64_t min_samples = 1,
                    Progress const& progress = {}) const;
  /// For each bin, the ordered pairs with edges[i] < distance <= edges[i + 1]: of a query and a
  /// reference, or without queries of two references. All ranks get the counts of all.
  std::vector<std::int64_t> pair_counts(ExecutionSpace const& space, Radii const& edges,
                                        std::optional<References> const& queries = std::nullopt,
                                        Progress const& progress = {}) const;
  /// As plan(), for those two.
  Plan plan_clusters(Radii const& radius, std::int64_t min_samples = 1) const;
  Plan plan_pair_counts(Radii const& edges,
                        std::optional<References> const& queries = std::nullopt) const;

protected:
  /// With Check::late, the references' values are checked by the first pass that reads them anyway.
  enum class Check { now, late };
  IndexBase(Communicator const& ranks, ExecutionSpace const& space, References const& references,
            Options const& options, ExchangeOptions const& exchange, Check check);

private:
  class State;
  std::shared_ptr<State> state_;
};

/// References on one device, ready for exact search. Copies share them. Calls return when their
/// work is complete, and those from several threads take turns.
///
/// `Distance` is deduced from the references' view; name it to get another type. Queries are Points
/// or a view. Calls without them search the references among themselves.
template <class Distance = float>
class Index : public IndexBase {
public:
  Index(ExecutionSpace const& space, Points const& references, Options const& options = {})
      : IndexBase(space, references, options) {}
  /// The source must stay readable and unchanged for as long as the index lives.
  Index(ExecutionSpace const& space, RowSource const& references, Options const& options = {})
      : IndexBase(space, references, options) {}

  /// The k nearest references of each query.
  template <class View = Points, class Wider = DistanceFor<Distance, View>>
  Neighbours<Wider> search(ExecutionSpace const& space, View const& queries, std::int64_t k,
                           Restriction const& restriction = {}) const {
    return answer_as<Neighbours, Wider>(space, {Kind::nearest, Points(queries), k}, restriction);
  }
  Neighbours<Distance> search(ExecutionSpace const& space, std::int64_t k,
                              Self self = Self::exclude,
                              Restriction const& restriction = {}) const {
    return answer_as<Neighbours, Distance>(space, {Kind::nearest, self, k}, restriction);
  }

  /// The k nearest of those within `max_distance`. The rest of a row has index -1.
  template <class View = Points, class Wider = DistanceFor<Distance, View>>
  Neighbours<Wider> search(ExecutionSpace const& space, View const& queries, std::int64_t k,
                           Restriction const& restriction, Radii const& max_distance) const {
    return answer_as<Neighbours, Wider>(
        space, {Kind::nearest, Points(queries), k, 0.0, {}, {}, max_distance}, restriction);
  }
  Neighbours<Distance> search(ExecutionSpace const& space, std::int64_t k, Self self,
                              Restriction const& restriction, Radii const& max_distance) const {
    return answer_as<Neighbours, Distance>(
        space, {Kind::nearest, self, k, 0.0, {}, {}, max_distance}, restriction);
  }

  /// The references at a distance of at most the radius; for the inner product, at least.
  template <class View = Points, class Wider = DistanceFor<Distance, View>>
  NeighboursWithin<Wider> radius(ExecutionSpace const& space, View const& queries,
                                 Radii const& radii, Restriction const& restriction = {}) const {
    return answer_as<NeighboursWithin, Wider>(space, {Kind::within, Points(queries), 0, radii},
                                              restriction);
  }
  NeighboursWithin<Distance> radius(ExecutionSpace const& space, Radii const& radii,
                                    Self self = Self::exclude,
                                    Restriction const& restriction = {}) const {
    return answer_as<NeighboursWithin, Distance>(space, {Kind::within, self, 0, radii},
                                                 restriction);
  }

protected:
  explicit Index(IndexBase base) : IndexBase(std::move(base)) {}

private:
  template <template <class> class Rows, class Real>
  Rows<Real> answer_as(ExecutionSpace const& space, Request request,
                       Restriction const& restriction) const {
    request.distance_type = element_type_of<Real>();
    return std::get<Rows<Real>>(answer(space, request, restriction));
  }
};

template <class Data, class... Properties>
Index(ExecutionSpace const&, Kokkos::View<Data, Properties...> const&, Options const& = {})
    -> Index<DistanceOf<Kokkos::View<Data, Properties...>>>;

/// One search, of references that are borrowed and checked on the way. No index is kept.
Result search(ExecutionSpace const& space, IndexBase::References const& references,
              Request const& request, Options const& options = {},
              Restriction const& restriction = {});

/// The k nearest references of each query.
template <class View, class Queries, class Wider = DistanceFor<DistanceOf<View>, Queries>>
Neighbours<Wider> search(ExecutionSpace const& space, View const& references,
                         Queries const& queries, std::int64_t k, Options const& options = {},
                         Restriction const& restriction = {}) {
  Request const request{Kind::nearest, Points(queries), k, 0.0, element_type_of<Wider>()};
  return std::get<Neighbours<Wider>>(
      search(space, Points(references), request, options, restriction));
}
/// The same among the references.
template <class View, class Distance = DistanceOf<View>>
Neighbours<Distance> search(ExecutionSpace const& space, View const& references, std::int64_t k,
                            Self self = Self::exclude, Options const& options = {},
                            Restriction const& restriction = {}) {
  Request const request{Kind::nearest, self, k, 0.0, element_type_of<Distance>()};
  return std::get<Neighbours<Distance>>(
      search(space, Points(references), request, options, restriction));
}

/// Gives back the memory that Kith keeps between calls to spare them allocating.
void release_memory();

} // namespace kith
