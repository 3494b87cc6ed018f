#pragma once

#include "base/upload.hpp"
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
};

/// For each query, the only rows that a search need look at: some adjacent places in an order.
struct Subsets {
  std::int64_t const* order = nullptr; ///< Null if it is that of the rows.
  std::int64_t size = 0;
  /// By the queries' numbers; null if every query has all places. Subsets are equal or disjoint,
  /// and an empty one starts at -1.
  std::int64_t const* firsts = nullptr;
  std::int64_t const* counts = nullptr;
  bool all_eligible = false; ///< Whether a query may have every row of its subset.

  KOKKOS_INLINE_FUNCTION std::int64_t row_at(std::int64_t place) const {
    return order != nullptr ? order[place] : place;
  }
  KOKKOS_INLINE_FUNCTION Range of(std::int64_t query) const {
    return firsts != nullptr ? Range{firsts[query], counts[query]} : Range{0, size};
  }
};

/// The subsets that a restriction leaves some queries of `rows` references. `storage` has two
/// values for each query.
Subsets subsets_of(ExecutionSpace const& space, Eligibility const& eligibility, std::int64_t rows,
                   std::int64_t queries, std::int64_t* storage);

/// How much a restriction leaves of some references.
struct Selectivity {
  double fraction = 1; ///< Of the references, that a typical query may have.
  /// Into how many sets it divides them such that a query sees all of one: 1 for an allow-list, or
  /// about the number of groups where queries see their own. Otherwise 0.
  double subsets = 0;
  double of_groups = 1; ///< The fraction that the groups alone would leave.
};

/// Some of the values, where the device can read them. `copy` gets them if they must move.
template <class T>
T const* on_device(ExecutionSpace const& space, Borrowed<T> const& values, Range rows,
                   Vector<T>& copy) {
  if (values.on_device || !on_gpu) {
    return values.data + rows.first;
  }
  copy = uninitialised<Vector<T>>(space, "Kith::Eligibility::values", rows.count);
  upload_bytes(space, values.data + rows.first, copy.data(), rows.count * std::int64_t{sizeof(T)});
  return copy.data();
}

/// A restriction, for references whose first has the index `index_offset`, and is row `first_row`
/// of the mask and the group ids. Allowed indices outside them are ignored.
struct RestrictedRows {
  Restriction const& restriction;
  std::int64_t rows;
  std::int64_t index_offset;
  std::int64_t first_row;
  Selectivity selectivity{};

  RestrictedRows slice(Range part) const {
    return {restriction, part.count, index_offset + part.first, first_row + part.first,
            selectivity};
  }
  /// Sets the selectivity, from a sample.
  void estimate(ExecutionSpace const& space);

  // Copies on the host.
  std::vector<std::uint8_t> marks(ExecutionSpace const& space) const; ///< 1 for an allowed row.
  std::vector<std::int64_t> groups(ExecutionSpace const& space) const;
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

  /// The most memory for each reference: a mark, a group id, a place in their order, and sorting.
  static constexpr std::int64_t bytes_per_row = 34;

private:
  Vector<std::uint8_t> allowed_;
  Vector<std::int64_t> groups_;
  Vector<std::int64_t> order_;
  Selectivity selectivity_;
  Eligibility view_;
};

} // namespace kith
