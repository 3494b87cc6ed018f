#include "query/eligibility.hpp"

#include "base/narrow.hpp"

#include <kith/error.hpp>

#include <algorithm>
#include <random>

namespace kith {
namespace {

constexpr std::int64_t most_samples = 4096;

/// The chance that two of the rows are in one group.
double chance_of_same_group(std::int64_t const* groups, std::int64_t rows) {
  std::vector<std::int64_t> sample;
  // Even steps would meet each of many small groups of adjacent rows only once.
  std::minstd_rand random; // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (std::int64_t i = 0; i < std::min(rows, most_samples); ++i) {
    sample.push_back(groups[rows <= most_samples ? i : narrow<std::int64_t>(random()) % rows]);
  }
  std::sort(sample.begin(), sample.end());
  double pairs = 0;
  for (auto first = sample.begin(); first != sample.end();) {
    auto const last = std::upper_bound(first, sample.end(), *first);
    pairs += static_cast<double>((last - first) * (last - first - 1));
    first = last;
  }
  auto const size = static_cast<double>(sample.size());
  return std::clamp(pairs / std::max(size * (size - 1), 1.0), 1 / static_cast<double>(rows), 1.0);
}

} // namespace

Selectivity RestrictedRows::selectivity() const {
  Selectivity left;
  if (rows == 0) {
    return left;
  }
  if (restriction.allowed) {
    auto const count =
        std::count_if(restriction.allowed->begin(), restriction.allowed->end(), [&](auto index) {
          return index >= index_offset && index - index_offset < rows;
        });
    left = {std::min(static_cast<double>(count) / static_cast<double>(rows), 1.0), 1};
  }
  if (restriction.groups != Groups::all) {
    double const same =
        chance_of_same_group(restriction.reference_groups.data() + first_group, rows);
    left.fraction *= restriction.groups == Groups::own ? same : 1 - same;
    left.subsets = restriction.groups == Groups::own ? 1 / same : 0;
  }
  return left;
}

EligibleRows::EligibleRows(ExecutionSpace const& space, RestrictedRows const& restricted) {
  auto const& [restriction, rows, index_offset, first_group] = restricted;
  if (!restriction.restricts() || rows == 0) {
    return;
  }
  std::vector<std::uint8_t> allowed(narrow<std::size_t>(rows), restriction.allowed ? 0 : 1);
  if (restriction.allowed) {
    for (std::int64_t const index : *restriction.allowed) {
      if (index >= index_offset && index - index_offset < rows) {
        allowed[narrow<std::size_t>(index - index_offset)] = 1;
      }
    }
    allowed_ = upload(space, "Kith::Eligibility::allowed", allowed);
    view_.allowed = allowed_.data();
  }
  std::vector<std::int64_t> order;
  for (std::size_t row = 0; row < allowed.size(); ++row) {
    if (allowed[row] != 0) {
      order.push_back(narrow<std::int64_t>(row));
    }
  }
  selectivity_ = restricted.selectivity();
  view_.fraction = selectivity_.fraction;

  view_.rule = restriction.groups;
  bool reordered = false;
  if (restriction.groups != Groups::all) {
    std::int64_t const* const groups = restriction.reference_groups.data() + first_group;
    groups_ = upload(space, "Kith::Eligibility::groups", std::vector(groups, groups + rows));
    view_.groups = groups_.data();
    auto const by_group = [&](std::int64_t a, std::int64_t b) { return groups[a] < groups[b]; };
    reordered =
        restriction.groups == Groups::own && !std::is_sorted(order.begin(), order.end(), by_group);
    if (reordered) {
      std::stable_sort(order.begin(), order.end(), by_group);
    }
  }
  if (reordered || restriction.allowed) {
    order_ = upload(space, "Kith::Eligibility::order", order);
    view_.order = order_.data();
    view_.order_size = narrow<std::int64_t>(order.size());
  }
}

} // namespace kith
