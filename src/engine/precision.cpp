#include "engine/precision.hpp"

#include "base/kokkos_compat.hpp"
#include "scan/costs.hpp"

#include <algorithm>

namespace kith {
namespace {

/// For fewer queries, a float32 filter reads as many bytes as their keys would.
constexpr std::int64_t least_float32_queries = 3;
/// Below this, the keys of the eligible references cost less than a scan of all.
constexpr double least_eligible_share = on_gpu ? 1.0 / 64 : 1.0 / 32;

/// In the units of ScanCosts, for all queries.
double search_cost(Shape const& shape, bool int8) {
  ScanCosts const costs(shape, int8 ? Encoding::int8 : Encoding::fp16);
  double const keys =
      static_cast<double>(shape.k > 0 ? shape.k : 32) * costs.surplus + (int8 ? 20 : 0);
  return 1.2e5 +
         static_cast<double>(shape.queries) * (static_cast<double>(shape.references) * costs.pair +
                                               2 * costs.stage + keys * costs.key);
}

double preparing_cost(Shape const& shape) {
  return 3e5 + 0.005 * static_cast<double>(shape.references * shape.dimension);
}

} // namespace

bool is_worth_filtering(Shape const& shape, Filter filter) {
  bool const reads_as_much = (filter == Filter::portable || filter == Filter::direct) &&
                             shape.queries < least_float32_queries;
  return shape.eligible() > (on_gpu ? tile_rows : 64) && shape.eligible() > 4 * shape.k &&
         shape.share >= least_eligible_share && (shape.k == 0 || !reads_as_much);
}

bool may_prepare_late(std::int64_t references, std::int64_t dimension) {
  // A GPU's few queries would leave most of it idle.
  return !on_gpu && references * (dimension + 32) < 1 << 21;
}

TensorChoice::TensorChoice(std::int64_t references, std::int64_t dimension) {
  // A wrong choice costs few queries more than many, for which preparing again is a small matter.
  auto const gain = [&](std::int64_t queries) {
    Shape const shape{references, queries, dimension, 10};
    return search_cost(shape, false) / search_cost(shape, true);
  };
  int8_ = gain(1) * gain(10'000) > 1.1;
}

bool TensorChoice::before_search(Shape const& shape, HasRoom const& has_room) {
  return !overflowed_ &&
         lose(shape, search_cost(shape, int8_) - search_cost(shape, !int8_), has_room);
}

bool TensorChoice::after_overflow(Shape const& shape, HasRoom const& has_room) {
  Shape again = shape;
  again.k = most_usual_candidates(shape.k);
  bool const changes = int8_ && lose(shape, search_cost(again, false), has_room);
  overflowed_ = overflowed_ || changes;
  return changes;
}

bool TensorChoice::lose(Shape const& shape, double nanoseconds, HasRoom const& has_room) {
  lost_ = std::max(lost_ + nanoseconds, 0.0);
  if (lost_ <= preparing_cost(shape) || (int8_ && !has_room())) {
    return false;
  }
  lost_ = 0;
  int8_ = !int8_;
  return true;
}

} // namespace kith
