#include "query/eligibility.hpp"

#include "base/narrow.hpp"

#include <kith/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace kith {
namespace {

/// The chance that two of the rows are in one group, from an even sample of them.
double chance_of_same_group(std::int64_t const* groups, std::vector<std::int64_t> const& rows) {
  std::vector<std::int64_t> sample;
  for (std::size_t i = 0; i < rows.size(); i += (rows.size() / 4096) | 1U) {
    sample.push_back(groups[rows[i]]);
  }
  std::sort(sample.begin(), sample.end());
  double chance = 0;
  for (auto first = sample.begin(); first != sample.end();) {
    auto const last = std::upper_bound(first, sample.end(), *first);
    double const share = static_cast<double>(last - first) / static_cast<double>(sample.size());
    chance += share * share;
    first = last;
  }
  return chance;
}

} // namespace

EligibleRows::EligibleRows(ExecutionSpace const& space, Restriction const& restriction,
                           std::int64_t rows, std::int64_t index_offset, std::int64_t first_group) {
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
  view_.share = static_cast<double>(order.size()) / static_cast<double>(rows);

  view_.rule = restriction.groups;
  bool reordered = false;
  if (restriction.groups != Groups::all) {
    std::int64_t const* const groups = restriction.reference_groups.data() + first_group;
    groups_ = upload(space, "Kith::Eligibility::groups", std::vector(groups, groups + rows));
    view_.groups = groups_.data();
    double const same = chance_of_same_group(groups, order);
    view_.share *= restriction.groups == Groups::own ? same : 1 - same;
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

void check_groups(Restriction const& restriction, std::int64_t references, std::int64_t queries,
                  std::optional<Self> self) {
  if (self == Self::first && (restriction.allowed || restriction.groups == Groups::others)) {
    throw Error("a point cannot come first in its own row if the restriction may exclude it.");
  }
  bool const grouped = restriction.groups != Groups::all;
  auto const check = [&](std::vector<std::int64_t> const& ids, std::int64_t count, char const* of) {
    if (!grouped && !ids.empty()) {
      throw Error("there are group ids, but no rule for them. Choose own or others.");
    }
    if (grouped && narrow<std::int64_t>(ids.size()) != count) {
      throw Error(fmt::format("there are {} group ids for {} {}.", ids.size(), count, of));
    }
  };
  check(restriction.reference_groups, references, "references");
  if (!self) {
    check(restriction.query_groups, queries, "queries");
  }
}

void check_allowed(Restriction const& restriction, std::int64_t first, std::int64_t count) {
  if (!restriction.allowed) {
    return;
  }
  for (std::int64_t const index : *restriction.allowed) {
    if (index < first || index - first >= count) {
      throw Error(fmt::format("the allow-list has the index {}, but the references are {} to {}.",
                              index, first, first + count - 1));
    }
  }
}

} // namespace kith
