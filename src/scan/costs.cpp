#include "scan/costs.hpp"

#include "base/arithmetic.hpp"
#include "base/kokkos_compat.hpp"

#include <algorithm>
#include <cmath>

namespace kith {

ScanCosts::ScanCosts(Shape const& shape, Encoding encoding) {
  auto const d = static_cast<double>(shape.dimension);
  auto const m = static_cast<double>(shape.queries);
  bool const int8 = encoding == Encoding::int8;
  if (int8) {
    // The filter's margin in standard deviations of the distance, times the slope of the logarithm
    // of the normal tail.
    double const rarity = 1 + static_cast<double>(shape.references) /
                                  static_cast<double>(std::max<std::int64_t>(shape.k, 1));
    surplus = std::min(std::exp(0.016 * std::sqrt(d) * std::sqrt(1.6 * std::log(rarity))), rarity);
  }
  if constexpr (on_gpu) {
    // Rows are multiplied in steps of 32 bytes.
    double const steps = std::ceil(int8 ? d / 32 : (d + 3) / (encoding == Encoding::fp16 ? 16 : 8));
    double const product = int8                         ? 2.7e-4 + 3.9e-5 * steps
                           : encoding == Encoding::fp16 ? std::max(2.1e-4, 4.6e-5 * steps)
                                                        : 3e-3 + 4e-4 * steps;
    double const reading = (32 * steps + (int8 ? 8 : 0)) / 2800;
    pair =
        std::max(product * static_cast<double>(round_up(shape.queries, block_rows)), reading) / m;
    // The terms in 1 / m are waits, which no number of queries makes shorter.
    candidate = 0.04 + 6 / m;
    key = std::max(0.35 + 0.003 * d, (10 + 0.3 * d) / m);
    stage = 3 + (int8 ? 22'000 + 8 * d : 18'000) / m;
  } else {
    double const threads = ExecutionSpace().concurrency();
    pair = (int8 ? 0.04 + 0.002 * d : 0.2 + 0.012 * d) * std::max(1.0, 10 / m);
    candidate = 20;
    key = 40 + 0.4 * d;
    stage = 200 + 5000 * (threads - 1) * std::max(1 / m, 1 / (96 * threads));
  }
}

} // namespace kith
