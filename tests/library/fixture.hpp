#pragma once

#include "support/generate.hpp"
#include "support/oracle.hpp"

#include <kith/options.hpp>

#include <gtest/gtest.h>

#include <optional>
#include <vector>

namespace kith::test {

constexpr ElementType float16 = ElementType::float16;
constexpr ElementType bfloat16 = ElementType::bfloat16;
constexpr ElementType float32 = ElementType::float32;
constexpr ElementType float64 = ElementType::float64;
constexpr ElementType int8 = ElementType::int8;
constexpr ElementType uint8 = ElementType::uint8;

constexpr Metric all_metrics[] = {Metric::euclidean, Metric::sqeuclidean, Metric::cosine,
                                  Metric::inner_product};
constexpr ElementType all_types[] = {float16, bfloat16, float32, float64, int8, uint8};

/// Enough references that a search goes through its filter, in several stages.
constexpr std::int64_t many = 20'011;

using Indices = std::vector<std::int64_t>;
using Distances = std::vector<double>;

/// Runs each test once for each filter that the build and the device have.
class Search : public ::testing::TestWithParam<Filter> {
protected:
  void SetUp() override;

  /// Builds an index with `options` and searches it.
  Answer search(PointSet const& references, PointSet const& queries, std::int64_t k);
  Answer search(PointSet const& references, std::int64_t k, Self self);

  /// The same, compared with the oracle.
  ::testing::AssertionResult is_exact(PointSet const& references, PointSet const& queries,
                                      std::int64_t k);
  ::testing::AssertionResult is_exact(PointSet const& references, std::int64_t k, Self self);

  /// Whether the filter, if there is one, answered nine tenths of the last search at its first try.
  ::testing::AssertionResult was_filtered() const;
  bool has_filter() const { return GetParam() != Filter::none; }

  Options options;
  bool float32_distances = false;
  /// How many queries of the last search each step of the cascade answered.
  struct {
    std::int64_t first_round = 0;
    std::int64_t second_round = 0;
    std::int64_t next_filter = 0;
    std::int64_t unfiltered = 0;
  } answered;

private:
  template <class Distance, class... Arguments>
  Answer search_as(PointSet const& references, Arguments const&... arguments);
  ::testing::AssertionResult agree(PointSet const& references, Answer const& found,
                                   Answer const& expected) const;
};

} // namespace kith::test
