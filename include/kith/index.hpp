#pragma once

#include <kith/error.hpp>
#include <kith/options.hpp>
#include <kith/points.hpp>
#include <kith/result.hpp>

#include <cstdint>
#include <memory>
#include <type_traits>

namespace kith {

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

protected:
  template <class Distance>
  Neighbours<Distance> search_as(ExecutionSpace const& space, Points const& queries,
                                 std::int64_t k) const;
  template <class Distance>
  Neighbours<Distance> search_as(ExecutionSpace const& space, std::int64_t k, Self self) const;

private:
  struct State;
  std::shared_ptr<State> state_;
};

/// References on one device, ready for exact search. Copies share them. Calls return when their
/// work is complete, and searches from several threads take turns.
///
/// `Distance` is deduced from the references' view; name it to get another type.
template <class Distance = float>
class Index : public IndexBase {
public:
  Index(ExecutionSpace const& space, Points const& references, Options const& options = {})
      : IndexBase(space, references, options) {}

  /// The k nearest references of each query.
  Neighbours<Distance> search(ExecutionSpace const& space, Points const& queries,
                              std::int64_t k) const {
    return search_as<Distance>(space, queries, k);
  }

  /// The same for a view. Queries of type double give double distances.
  template <class Data, class... Properties>
  auto search(ExecutionSpace const& space, Kokkos::View<Data, Properties...> const& queries,
              std::int64_t k) const {
    using Wider = std::common_type_t<Distance, DistanceOf<Kokkos::View<Data, Properties...>>>;
    return search_as<Wider>(space, queries, k);
  }

  /// The k nearest references of each reference.
  Neighbours<Distance> search(ExecutionSpace const& space, std::int64_t k,
                              Self self = Self::exclude) const {
    return search_as<Distance>(space, k, self);
  }
};

template <class Data, class... Properties>
Index(ExecutionSpace const&, Kokkos::View<Data, Properties...> const&, Options const& = {})
    -> Index<DistanceOf<Kokkos::View<Data, Properties...>>>;

} // namespace kith
