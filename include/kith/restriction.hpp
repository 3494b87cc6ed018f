#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace kith {

/// Which groups of references a query sees.
enum class Groups { all, own, others };

/// Adjacent values that someone else owns, and keeps unchanged during a search.
template <class T>
struct Borrowed {
  T const* data = nullptr;
  std::int64_t size = 0;
  bool on_device = false; ///< Whether they are in a GPU's memory.
};

/// Limits the references that a search may return. A query with fewer than k of them gets index -1
/// and an infinite distance in the rest of its row.
struct Restriction {
  /// The indices of the references that are allowed, in any order.
  std::optional<std::vector<std::int64_t>> allowed = std::nullopt;

  Groups groups = Groups::all;
  /// A group id for each reference and each query. A self-search takes both from the references'.
  std::vector<std::int64_t> reference_groups = {};
  std::vector<std::int64_t> query_groups = {};

  // These are read in place, also on a GPU.

  /// In the place of `allowed`: whether each reference is. Its rows are those of the group ids.
  std::optional<Borrowed<bool>> mask = std::nullopt;
  /// In the place of the vectors of group ids.
  std::optional<Borrowed<std::int64_t>> borrowed_reference_groups = std::nullopt;
  std::optional<Borrowed<std::int64_t>> borrowed_query_groups = std::nullopt;

  bool allows_all() const { return !allowed && !mask; }
  bool restricts() const { return !allows_all() || groups != Groups::all; }

  /// The group ids, in whichever way they are given.
  Borrowed<std::int64_t> groups_of_references() const {
    return borrowed_reference_groups.value_or(borrow(reference_groups));
  }
  Borrowed<std::int64_t> groups_of_queries() const {
    return borrowed_query_groups.value_or(borrow(query_groups));
  }

private:
  static Borrowed<std::int64_t> borrow(std::vector<std::int64_t> const& ids) {
    return {ids.data(), static_cast<std::int64_t>(ids.size())};
  }
};

/// One radius for all queries, or one for each.
struct Radii {
  // NOLINTBEGIN(google-explicit-constructor)
  template <class Real, class = std::enable_if_t<std::is_convertible_v<Real, double>>>
  Radii(Real radius) : values{static_cast<double>(radius)}, rounded(std::is_same_v<Real, float>) {}
  Radii(std::vector<double> radii) : values(std::move(radii)) {}
  template <class Real, class = std::enable_if_t<std::is_same_v<Real, float>>>
  Radii(std::vector<Real> const& radii) : values(radii.begin(), radii.end()), rounded(true) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<double> values;
  /// Whether they were stored as float32. Each then covers every distance that rounds to it, so
  /// that a distance from a result finds its own neighbour again.
  bool rounded = false;
};

} // namespace kith
