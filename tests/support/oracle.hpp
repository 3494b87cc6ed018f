#pragma once

#include "support/answer.hpp"
#include "support/point_set.hpp"

#include <kith/options.hpp>

#include <cstdint>

/// The one right answer, from the key of every pair. It shares no code with the library.
namespace kith::test::oracle {

/// The k nearest references of each query, with float64 distances.
Answer search(PointSet const& references, PointSet const& queries, std::int64_t k,
              Metric metric = Metric::euclidean);

/// The k nearest references of each reference.
Answer search(PointSet const& references, std::int64_t k, Self self,
              Metric metric = Metric::euclidean);

} // namespace kith::test::oracle
