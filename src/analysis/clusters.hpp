#pragma once

// Clusters are found in two steps. The first gives each reference of a rank's slice a root: the
// lowest index among the core points of its cluster, or -1. The second numbers the roots. All calls
// are collective.

#include "analysis/trees.hpp"

#include <kith/clusters.hpp>

namespace kith {

using Roots = Vector<std::int64_t>;

/// Numbers the references of all ranks from 0, in the order of their indices, which may have gaps.
class Numbering {
public:
  struct Slice {
    std::int64_t index;  ///< Of its first reference,
    std::int64_t number; ///< and that one's number.
    int rank;
  };

  /// As kernels see it.
  struct View {
    Slice const* slices; ///< Those that are not empty, in order.
    std::int64_t count;

    KOKKOS_INLINE_FUNCTION Slice holder(std::int64_t index) const {
      return slices[partition_point(count, [&](auto i) { return slices[i].index <= index; }) - 1];
    }
    KOKKOS_INLINE_FUNCTION std::int64_t number_of(std::int64_t index) const {
      Slice const slice = holder(index);
      return slice.number + index - slice.index;
    }
    KOKKOS_INLINE_FUNCTION std::int64_t index_of(std::int64_t number) const {
      Slice const slice =
          slices[partition_point(count, [&](auto i) { return slices[i].number <= number; }) - 1];
      return slice.index + number - slice.number;
    }
  };

  /// `indices` are those of each rank.
  Numbering(Distributor const& distributor, std::vector<Range> const& indices);

  View view() const { return {on_device_.data(), static_cast<std::int64_t>(slices.size())}; }

  std::vector<Slice> slices;
  Range mine;                    ///< The indices of this rank's references,
  std::int64_t first_number = 0; ///< and the number of the first.
  std::int64_t total = 0;

private:
  Vector<Slice> on_device_;
};

/// By walks of the trees. Only points near a border leave their region. A lone rank's indices start
/// at `first_index`.
Roots roots_by_trees(Trees const& trees, double threshold, std::int64_t min_samples,
                     std::int64_t first_index);

/// From the batches of a radius search, in any metric. Every rank keeps a parent for each reference
/// of all. With `in_source`, the rows of a batch are counted over all ranks. DBSCAN searches
/// twice unless keys are `symmetric` to the last bit, or if border points have long lists.
Roots roots_by_lists(Distributor& distributor, Numbering const& numbering, Answering const& answer,
                     Request const& request, std::int64_t min_samples, bool in_source,
                     bool symmetric);
/// It has the memory that that takes, and as yet does nothing.
Receiver receiver_for_roots(std::int64_t references, int ranks, std::int64_t min_samples);
/// The same for the numbering that follows, which takes more.
Receiver receiver_for_clusters(std::int64_t references, int ranks);

/// Turns the roots into the labels.
Clusters number_clusters(Distributor& distributor, Numbering const& numbering, Roots const& roots);

} // namespace kith
