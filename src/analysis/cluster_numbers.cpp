// A root's owner numbers its cluster and keeps its size. Members on other ranks ask it.

#include "analysis/clusters.hpp"

#include "analysis/replies.hpp"
#include "base/narrow.hpp"

#include <algorithm>

namespace kith {
namespace {

using Numbers = Vector<std::int64_t>;

/// The most members that ask a rank at a time.
constexpr std::int64_t most_asking = 1 << 18;

/// The clusters whose roots are in this rank's slice.
struct OwnClusters {
  Range indices;
  Numbers before; ///< For each row, how many lower rows are roots.
  Numbers sizes;
  std::int64_t first = 0;

  KOKKOS_INLINE_FUNCTION bool hold(std::int64_t root) const {
    return root >= indices.first && root - indices.first < indices.count;
  }
  /// Returns the cluster's number. The root itself is counted from the start.
  KOKKOS_INLINE_FUNCTION std::int64_t add(std::int64_t root, bool is_root) const {
    std::int64_t const own = before[root - indices.first];
    if (!is_root) {
      Kokkos::atomic_fetch_add(&sizes[own], std::int64_t{1});
    }
    return first + own;
  }
};

OwnClusters find_own(ExecutionSpace const& space, Roots const& roots, Range indices) {
  auto const before = uninitialised<Numbers>(space, "Kith::Clusters::before", indices.count + 1);
  Kokkos::parallel_for(
      "Kith::Clusters::mark_roots", range(space, indices.count),
      KOKKOS_LAMBDA(std::int64_t row) { before[row] = roots[row] == indices.first + row ? 1 : 0; });
  auto const sizes =
      uninitialised<Numbers>(space, "Kith::Result::sizes", counts_to_offsets(space, before));
  Kokkos::deep_copy(space, sizes, 1);
  return {indices, before, sizes};
}

/// Addresses the rows whose root is on another rank to that one.
Vector<regions::Address> address_members(ExecutionSpace const& space, Roots const& roots,
                                         OwnClusters const& own, Numbering::View numbering) {
  auto const addresses =
      uninitialised<Vector<regions::Address>>(space, "Kith::Clusters::addresses", roots.size());
  std::int64_t count = 0;
  Kokkos::parallel_scan(
      "Kith::Clusters::address", range(space, own.indices.count),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & next, bool last_pass) {
        if (roots[row] >= 0 && !own.hold(roots[row])) {
          if (last_pass) {
            addresses[next] = regions::address(numbering.holder(roots[row]).rank, row);
          }
          ++next;
        }
      },
      count);
  return Kokkos::subview(addresses, std::pair(std::int64_t{0}, count));
}

/// Replaces the roots that this rank holds by their numbers. Returns how many rows have no root.
std::int64_t label_own(ExecutionSpace const& space, Roots const& roots, OwnClusters const& own,
                       bool from_here) {
  std::int64_t noise = 0;
  Kokkos::parallel_reduce(
      "Kith::Clusters::label", range(space, narrow<std::int64_t>(roots.size())),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & sum) {
        std::int64_t const root = roots[row];
        sum += root < 0 ? 1 : 0;
        if (own.hold(root)) {
          roots[row] = own.add(root, from_here && root == own.indices.first + row);
        }
      },
      noise);
  return noise;
}

std::int64_t largest_of(ExecutionSpace const& space, Numbers const& sizes) {
  std::int64_t largest = 0;
  Kokkos::parallel_reduce(
      "Kith::Clusters::largest", range(space, narrow<std::int64_t>(sizes.size())),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & most) { most = tree::most(most, sizes[i]); },
      Kokkos::Max<std::int64_t>(largest));
  return std::max<std::int64_t>(largest, 0);
}

} // namespace

Numbering::Numbering(Distributor const& distributor, std::vector<Range> const& indices)
    : mine(indices[narrow<std::size_t>(distributor.comm.rank())]) {
  for (std::size_t rank = 0; rank < indices.size(); ++rank) {
    if (indices[rank].count > 0) {
      slices.push_back({indices[rank].first, 0, narrow<int>(rank)});
    }
  }
  std::sort(slices.begin(), slices.end(), [](Slice a, Slice b) { return a.index < b.index; });
  for (Slice& slice : slices) {
    slice.number = total;
    first_number = slice.rank == distributor.comm.rank() ? total : first_number;
    total += indices[narrow<std::size_t>(slice.rank)].count;
  }
  distributor.comm.together(
      [&] { on_device_ = upload(distributor.space, "Kith::Clusters::slices", slices); });
}

Clusters number_clusters(Distributor& distributor, Numbering const& numbering, Roots const& roots) {
  Communicator const& comm = distributor.comm;
  ExecutionSpace const& space = distributor.space;
  OwnClusters own;
  comm.together([&] { own = find_own(space, roots, numbering.mine); });
  Clusters clusters{roots, own.sizes};
  auto const counts = comm.gathered(narrow<std::int64_t>(own.sizes.size()));
  for (Numbering::Slice const& slice : numbering.slices) {
    own.first = slice.rank == comm.rank() ? clusters.count : own.first;
    clusters.count += counts[narrow<std::size_t>(slice.rank)];
  }
  clusters.first = own.first;

  Vector<regions::Address> addresses;
  comm.together([&] {
    if (comm.size() > 1) {
      addresses = address_members(space, roots, own, numbering.view());
    }
    clusters.noise = label_own(space, roots, own, true);
  });
  if (comm.size() > 1) {
    regions::Route const route(distributor, std::exchange(addresses, {}));
    route.for_each_part(
        distributor, most_asking, [&](regions::Route const& leg, Spans const& /*all*/) {
          Numbers const asked = leg.forward<std::int64_t>(distributor, roots.data());
          comm.together([&] { label_own(space, asked, own, false); });
          take_replies(distributor, leg, asked, roots, Replace());
        });
  }
  comm.together([&] { clusters.largest = largest_of(space, own.sizes); });
  clusters.largest = comm.reduced(clusters.largest, Reduction::maximum);
  clusters.noise = comm.reduced(clusters.noise, Reduction::sum);
  return clusters;
}

} // namespace kith
