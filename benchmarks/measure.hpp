#pragma once

#include "case.hpp"

#include <kith/result.hpp>

#include <string>

namespace kith::benchmark {

struct Measurement {
  Filter filter = Filter::automatic;
  double search_ms = 0; ///< The median, after a warm-up.
  double build_ms = 0;
  double first_ms = 0;      ///< The warm-up, which allocates and may prepare more.
  double working_bytes = 0; ///< The peak beyond the data, its prepared copy and the result.
  Statistics statistics;    ///< Of one search.
  std::int64_t wrong = 0;   ///< Of the checked queries.
  std::string profile;
};

Measurement measure(Case const& wanted);

} // namespace kith::benchmark
