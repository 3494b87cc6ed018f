#pragma once

#include <cstdint>
#include <optional>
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
  Radii(double radius) : values{radius} {}
  Radii(std::vector<double> radii) : values(std::move(radii)) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<double> values;
};

} // namespace kith
