#pragma once

#include "scan/schedule.hpp"

#include <kith/options.hpp>

namespace kith::tree {

/// Throws if resolved options ask for a tree that such points cannot have.
void check_algorithm(Options const& options, std::int64_t dimension);

/// Whether a shard with resolved options may ever build a tree.
bool may_use_tree(Options const& options, std::int64_t references, std::int64_t dimension);

/// About how many nanoseconds the faster algorithm takes, on one core or on a GPU.
double least_time(Options const& options, Shape const& shape, bool is_built);

/// Chooses between the tree and the scan, for one search after another.
class Planner {
public:
  /// `is_built` and `is_prepared` say what each already has. Once scans have lost as much time as
  /// building takes, the tree is built, so that many small searches cost at most twice the least.
  bool prefers_tree(Options const& options, Shape const& shape, bool is_built,
                    bool is_prepared) const;
  void note_scan(Options const& options, Shape const& shape);

private:
  double lost_ = 0;
};

} // namespace kith::tree
