// Each rank joins the core points of its region. Those near a border then visit the regions that
// they reach, which gives links between the roots of two ranks. All ranks join these few links
// alike, so a chain through every region takes no more rounds than a short one.

#include "analysis/clusters.hpp"
#include "analysis/replies.hpp"
#include "base/narrow.hpp"
#include "tree/components.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace kith {
namespace {

using Numbers = Vector<std::int64_t>;
using regions::Route;

/// Two roots of one cluster.
struct Link {
  std::int64_t from;
  std::int64_t to;

  bool operator<(Link const& other) const {
    return std::pair(from, to) < std::pair(other.from, other.to);
  }
  bool operator==(Link const& other) const { return from == other.from && to == other.to; }
};

/// A point's nearest core point, and the root of that.
struct Anchor {
  Neighbour core;
  std::int64_t root;
};

struct Add {
  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t& count, std::int64_t more) const {
    count += more;
  }
};

struct KeepNearer {
  KOKKOS_INLINE_FUNCTION void operator()(Anchor& anchor, Anchor const& other) const {
    anchor = other.core < anchor.core ? other : anchor;
  }
};

/// The index of each of a tree's rows.
struct Indices {
  std::int64_t const* listed;
  std::int64_t first;

  KOKKOS_INLINE_FUNCTION std::int64_t operator[](std::int64_t row) const {
    return listed != nullptr ? listed[row] : first + row;
  }
};

void rows_to_indices(ExecutionSpace const& space, Numbers const& rows, Indices indices) {
  Kokkos::parallel_for(
      "Kith::Clusters::index", range(space, narrow<std::int64_t>(rows.size())),
      KOKKOS_LAMBDA(std::int64_t i) { rows[i] = rows[i] < 0 ? -1 : indices[rows[i]]; });
}

/// Adds the links from each `from[i]` to the root of the row `rows[i]`, each once.
void add_links(ExecutionSpace const& space, Numbers const& from, Numbers const& rows,
               Roots const& roots, std::vector<Link>& links) {
  auto const found = uninitialised<Vector<Link>>(space, "Kith::Clusters::links", rows.size());
  std::int64_t count = 0;
  Kokkos::parallel_scan(
      "Kith::Clusters::list_links", range(space, narrow<std::int64_t>(rows.size())),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & next, bool last_pass) {
        if (rows[i] >= 0 && from[i] != roots[rows[i]]) {
          if (last_pass) {
            found[next] = {tree::most(from[i], roots[rows[i]]),
                           tree::least(from[i], roots[rows[i]])};
          }
          ++next;
        }
      },
      count);
  std::vector<Link> const more = fetch(space, found.data(), count);
  auto const middle = links.insert(links.end(), more.begin(), more.end());
  std::sort(middle, links.end());
  std::inplace_merge(links.begin(), middle, links.end());
  links.erase(std::unique(links.begin(), links.end()), links.end());
}

/// A link from each root that the ranks' links name to the lowest that they connect it with,
/// sorted.
std::vector<Link> resolve(std::vector<std::string> const& messages) {
  std::vector<std::int64_t> ends; // Two for each link.
  for (std::string const& message : messages) {
    std::size_t const before = ends.size();
    ends.resize(before + message.size() / sizeof(std::int64_t));
    std::copy(message.begin(), message.end(), reinterpret_cast<char*>(ends.data() + before));
  }
  std::vector<std::int64_t> roots = ends;
  std::sort(roots.begin(), roots.end());
  roots.erase(std::unique(roots.begin(), roots.end()), roots.end());
  std::vector<std::int64_t> parents(roots.size());
  std::iota(parents.begin(), parents.end(), 0);
  UnionFind<std::int64_t> const sets{parents.data()};
  auto const number_of = [&](std::int64_t root) -> std::int64_t {
    return std::lower_bound(roots.begin(), roots.end(), root) - roots.begin();
  };
  for (std::size_t i = 0; i < ends.size(); i += 2) {
    sets.join(number_of(ends[i]), number_of(ends[i + 1]));
  }
  std::vector<Link> lowest;
  for (std::int64_t const root : roots) {
    auto const number = narrow<std::int64_t>(lowest.size());
    lowest.push_back({root, roots[narrow<std::size_t>(sets.find(number))]});
  }
  return lowest;
}

void follow(ExecutionSpace const& space, Vector<Link> const& links, Roots const& roots) {
  auto const count = narrow<std::int64_t>(links.size());
  Kokkos::parallel_for(
      "Kith::Clusters::follow_links", range(space, narrow<std::int64_t>(roots.size())),
      KOKKOS_LAMBDA(std::int64_t row) {
        std::int64_t const root = roots[row];
        std::int64_t const at =
            partition_point(count, [&](std::int64_t i) { return links[i].from < root; });
        roots[row] = at < count && links[at].from == root ? links[at].to : root;
      });
  space.fence();
}

void join_regions(Trees const& trees, tree::Components const& components, double threshold,
                  Roots const& roots) {
  Context const& context = trees.context;
  ExecutionSpace const& space = context.space;
  std::vector<Link> links;
  trees.cross_borders(threshold, [&](Distributor& ranks, Route const& route, Points const& points) {
    Roots const theirs = route.forward<std::int64_t>(ranks, roots.data());
    context.work([&] {
      add_links(space, theirs, components.join_through(points, theirs.data()), roots, links);
    });
  });
  std::vector<std::string> messages;
  context.work([&] {
    add_links(space, roots, components.lowest_rows(), roots, links); // Joined through a visitor.
    auto const* const bytes = reinterpret_cast<char const*>(links.data());
    messages.assign(narrow<std::size_t>(context.comm.size()),
                    std::string(bytes, bytes + links.size() * sizeof(Link)));
  });
  messages = context.comm.exchanged(messages);
  context.work(
      [&] { follow(space, upload(space, "Kith::Clusters::links", resolve(messages)), roots); });
}

Vector<Anchor> anchors_of(ExecutionSpace const& space, Vector<Neighbour> const& nearest,
                          Indices indices, Roots const& roots) {
  auto anchors = uninitialised<Vector<Anchor>>(space, "Kith::Clusters::anchors", nearest.size());
  Kokkos::parallel_for(
      "Kith::Clusters::anchor", range(space, narrow<std::int64_t>(nearest.size())),
      KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const row = nearest[i].index;
        anchors[i] = row == Neighbour::padding().index
                         ? Anchor{nearest[i], -1}
                         : Anchor{{nearest[i].key, indices[row]}, roots[row]};
      });
  space.fence();
  return anchors;
}

void take_roots(ExecutionSpace const& space, Vector<Anchor> const& anchors, Roots const& roots) {
  Kokkos::parallel_for(
      "Kith::Clusters::attach", range(space, narrow<std::int64_t>(roots.size())),
      KOKKOS_LAMBDA(std::int64_t row) { roots[row] = tree::most(roots[row], anchors[row].root); });
  space.fence();
}

/// Gives each point that is no core point the root of the nearest.
void attach(Trees const& trees, tree::Components const& components, double threshold,
            Indices indices, Roots const& roots) {
  Context const& context = trees.context;
  auto const anchors_for = [&](Points const& points, Roots const& theirs) {
    Vector<Anchor> found;
    context.work([&] {
      found =
          anchors_of(context.space, components.nearest_core(points, theirs.data()), indices, roots);
    });
    return found;
  };
  Vector<Anchor> const anchors = anchors_for(trees.tree.references, roots);
  trees.cross_borders(threshold, [&](Distributor& ranks, Route const& route, Points const& points) {
    Roots const theirs = route.forward<std::int64_t>(ranks, roots.data());
    take_replies(ranks, route, anchors_for(points, theirs), anchors, KeepNearer());
  });
  context.work([&] { take_roots(context.space, anchors, roots); });
}

/// The neighbours of each point in all regions, or at least `enough` of them.
Numbers count_neighbours(Trees const& trees, tree::Components const& components, double threshold,
                         std::int64_t enough) {
  auto const counts_for = [&](Points const& points) {
    Numbers found;
    trees.context.work([&] {
      found = components.count(points, enough);
      trees.context.space.fence();
    });
    return found;
  };
  Numbers counts = counts_for(trees.tree.references);
  trees.cross_borders(threshold, [&](Distributor& ranks, Route const& route, Points const& points) {
    take_replies(ranks, route, counts_for(points), counts, Add());
  });
  return counts;
}

} // namespace

Roots roots_by_trees(Trees const& trees, double threshold, std::int64_t min_samples,
                     std::int64_t first_index) {
  Context const& context = trees.context;
  regions::Region* const region = trees.region;
  Indices const indices{region != nullptr ? region->indices.data() : nullptr, first_index};
  tree::Components components(context.space, trees.tree, threshold);
  Numbers counts;
  if (min_samples > 1) {
    counts = count_neighbours(trees, components, threshold, min_samples);
    context.pauses->pause();
  }
  Roots roots;
  context.work([&] {
    components.join(counts.data(), min_samples);
    counts = {};
    roots = components.lowest_rows();
    rows_to_indices(context.space, roots, indices);
  });
  if (region != nullptr) {
    join_regions(trees, components, threshold, roots);
  }
  if (min_samples > 1) {
    context.pauses->pause();
    attach(trees, components, threshold, indices, roots);
  }
  if (region == nullptr) {
    return roots;
  }
  Roots of_slice;
  context.comm.together([&] {
    of_slice = uninitialised<Roots>(context.space, "Kith::Result::labels", region->slice.count);
  });
  Distributor back(context.comm, context.space, context.planner->machine().staged,
                   &region->statistics.result_bytes);
  take_replies(back, region->dealt, roots, of_slice, Replace());
  return of_slice;
}

} // namespace kith
