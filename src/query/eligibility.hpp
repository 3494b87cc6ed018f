#pragma once

#include "base/views.hpp"

#include <kith/options.hpp>
#include <kith/restriction.hpp>

namespace kith {

/// Which references each query may have, as kernels see it. By default all.
struct Eligibility {
  std::uint8_t const* allowed = nullptr; ///< For each row; null if all are.
  Groups rule = Groups::all;
  std::int64_t const* groups = nullptr;       ///< For each row.
  std::int64_t const* query_groups = nullptr; ///< For each query.
  /// The allowed rows, sorted by group if queries see their own; null if that is all, in order.
  std::int64_t const* order = nullptr;
  std::int64_t order_size = 0;
  double fraction = 1; ///< Of the references, that a typical query may have.

  KOKKOS_INLINE_FUNCTION bool restricts() const {
    return allowed != nullptr || rule != Groups::all;
  }

  KOKKOS_INLINE_FUNCTION bool admits(std::int64_t query, std::int64_t row) const {
    return (allowed == nullptr || allowed[row] != 0) &&
           (rule == Groups::all || (groups[row] == query_groups[query]) == (rule == Groups::own));
  }

  KOKKOS_INLINE_FUNCTION std::int64_t row_at(std::int64_t place) const {
    return order != nullptr ? order[place] : place;
  }

  /// The places in `order` outside which a query may have nothing.
  KOKKOS_INLINE_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> span(std::int64_t query,
                                                                       std::int64_t rows) const {
    std::int64_t const size = order != nullptr || allowed != nullptr ? order_size : rows;
    if (rule != Groups::own) {
      return {0, size};
    }
    std::int64_t const group = query_groups[query];
    return {partition_point(size, [&](std::int64_t i) { return groups[row_at(i)] < group; }),
            partition_point(size, [&](std::int64_t i) { return groups[row_at(i)] <= group; })};
  }
};

/// How much a restriction leaves of some references.
struct Selectivity {
  double fraction = 1; ///< Of the references, that a typical query may have.
  /// Into how many sets it divides them such that a query sees all of one: 1 for an allow-list, or
  /// about the number of groups where queries see their own. Otherwise 0.
  double subsets = 0;
};

/// A restriction, for references whose first has the index `index_offset`, and the group
/// restriction.reference_groups[first_group]. Allowed indices outside them are ignored.
struct RestrictedRows {
  Restriction const& restriction;
  std::int64_t rows;
  std::int64_t index_offset;
  std::int64_t first_group;

  RestrictedRows slice(Range part) const {
    return {restriction, part.count, index_offset + part.first, first_group + part.first};
  }
  /// From a sample.
  Selectivity selectivity() const;
};

/// Owns the references' side of an Eligibility.
class EligibleRows {
public:
  /// All are.
  EligibleRows() = default;
  EligibleRows(ExecutionSpace const& space, RestrictedRows const& restricted);

  Selectivity const& selectivity() const { return selectivity_; }
  /// `query_groups` are on the device, and needed only if groups matter.
  Eligibility for_queries(std::int64_t const* query_groups) const {
    Eligibility eligibility = view_;
    eligibility.query_groups = query_groups;
    return eligibility;
  }

private:
  Vector<std::uint8_t> allowed_;
  Vector<std::int64_t> groups_;
  Vector<std::int64_t> order_;
  Selectivity selectivity_;
  Eligibility view_;
};

} // namespace kith
