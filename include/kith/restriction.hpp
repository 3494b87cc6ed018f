#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace kith {

/// Which groups of references a query sees.
enum class Groups { all, own, others };

/// Limits the references that a search may return. A query with fewer than k of them gets index -1
/// and an infinite distance in the rest of its row.
struct Restriction {
  /// The indices of the references that are allowed, in any order.
  std::optional<std::vector<std::int64_t>> allowed = std::nullopt;

  Groups groups = Groups::all;
  /// A group id for each reference and each query. A self-search takes both from the references'.
  std::vector<std::int64_t> reference_groups = {};
  std::vector<std::int64_t> query_groups = {};

  bool restricts() const { return allowed.has_value() || groups != Groups::all; }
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
