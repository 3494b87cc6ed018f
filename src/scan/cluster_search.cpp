#include "scan/cluster_search.hpp"

#include "base/narrow.hpp"
#include "base/upload.hpp"
#include "filters/table.hpp"

#include <algorithm>
#include <numeric>

namespace kith {
namespace {

/// The keys of a smaller cluster's pairs, in coordinates, cost less than a round of its own.
constexpr double least_gpu_cluster_work = 3e6;

/// Numbers in the order of their balls. Those with none come first.
template <class Number>
struct ByCluster {
  template <class NumberAt>
  ByCluster(std::vector<std::int16_t> const& assignments, std::size_t balls,
            NumberAt const& number_at)
      : numbers(assignments.size()), ends(balls + 1) {
    std::int64_t* const end_of = ends.data() + 1;
    for (std::int16_t const assignment : assignments) {
      ++end_of[assignment];
    }
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::int64_t{0});
    for (std::size_t i = 0; i < assignments.size(); ++i) {
      numbers[static_cast<std::size_t>(end_of[assignments[i]]++)] =
          static_cast<Number>(number_at(i));
    }
  }

  Selection of(std::size_t ball, std::int64_t const* list = nullptr) const {
    return {ends[ball], ends[ball + 1] - ends[ball], list};
  }

  std::vector<Number> numbers;
  std::vector<std::int64_t> ends;
};

void pass_on(Search const& search, Selection const& selection, Unproved const& unproved) {
  Kokkos::parallel_for(
      "Kith::ClusterSearch::pass_on", range(search.space, selection.count),
      KOKKOS_LAMBDA(std::int64_t i) {
        unproved.queries[Kokkos::atomic_fetch_add(&unproved.status->unproved, 1U)] = selection[i];
      });
}

} // namespace

bool ClusterSearch::suit(Search const& search, std::int64_t spare_bytes) {
  return visit(search.references.definition,
               [](auto metric) {
                 return metric.form == Form::squares && metric.added_dimensions == 0;
               }) &&
         search.references.points.rows * std::int64_t{2 * sizeof(std::uint32_t)} <= spare_bytes;
}

ClusterSearch::ClusterSearch(Search const& search, Filter filter,
                             Normalisation const& normalisation, std::int64_t spare_bytes)
    : filter_(filter) {
  std::vector<Cluster> const clusters =
      find_clusters(search.space, search.references, normalisation, spare_bytes);
  if (clusters.empty()) {
    return;
  }
  Points const& points = search.references.points;
  balls_.emplace(search.space, clusters);
  std::vector<std::int16_t> const assignments =
      balls_->assignments_of(search, points, {0, points.rows});
  ByCluster<std::uint32_t> const rows(assignments, clusters.size(),
                                      [](std::size_t i) { return i; });
  rows_ = upload(search.space, "Kith::ClusterSearch::rows", rows.numbers);
  bytes_ = points.rows * std::int64_t{sizeof(std::uint32_t)};
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    Part& cluster = clusters_.emplace_back();
    cluster.normalisation.centre = balls_->centre(narrow<std::int64_t>(i));
    cluster.normalisation.scale = scale_for(clusters[i].width);
    cluster.rows = Scramble(rows.of(i).count, rows_.data() + rows.of(i).first);
  }
  for (std::int64_t const row : normalisation.repeated_rows) {
    if (std::int16_t const assignment = assignments[narrow<std::size_t>(row)];
        assignment != Balls::none) {
      clusters_[static_cast<std::size_t>(assignment)].normalisation.repeated_rows.push_back(row);
    }
  }
}

bool ClusterSearch::search_cluster(Search const& search, Selection const& selection, Part& cluster,
                                   std::int64_t& spare_bytes, Unproved const& unproved) {
  std::optional<PreparedReferences> passing;
  if (!cluster.prepared) {
    Format const format = filter_row(filter_).format(search.references.definition, &search.space);
    std::int64_t const bytes =
        PreparedReferences::bytes(cluster.rows.size(), search.references.points.columns, format);
    if (bytes > spare_bytes) {
      return false;
    }
    // Room is left for a copy that is not kept.
    bool const keeps = 2 * bytes <= spare_bytes;
    (keeps ? cluster.prepared : passing)
        .emplace(search.space, search.references, format, cluster.normalisation, cluster.rows);
    spare_bytes -= keeps ? bytes : 0;
    bytes_ += keeps ? bytes : 0;
  }
  return run_filtered_round(search, selection, passing ? *passing : cluster.prepared.value(),
                            filter_, Caution::speculative, unproved);
}

void ClusterSearch::unassign_few(Search const& search,
                                 std::vector<std::int16_t>& assignments) const {
  std::vector<std::int64_t> counts(clusters_.size());
  for (std::int16_t const assignment : assignments) {
    if (assignment != Balls::none) {
      ++counts[static_cast<std::size_t>(assignment)];
    }
  }
  std::vector<bool> pays;
  for (std::size_t i = 0; i < clusters_.size(); ++i) {
    Shape shape = search.shape(counts[i]);
    shape.references = clusters_[i].rows.size();
    pays.push_back(is_worth_filtering(search.machine, shape, filter_) &&
                   static_cast<double>(shape.references * shape.dimension) *
                           static_cast<double>(shape.queries) >=
                       (search.machine.gpu ? least_gpu_cluster_work : 0));
  }
  for (std::int16_t& assignment : assignments) {
    assignment = assignment != Balls::none && pays[static_cast<std::size_t>(assignment)]
                     ? assignment
                     : Balls::none;
  }
}

bool ClusterSearch::run_round(Search const& search, Selection const& selection, void* scratch,
                              Spare const& spare, Unproved unproved) {
  if (!balls_) {
    return false;
  }
  auto* const reaches = static_cast<double*>(scratch);
  auto* const list = reinterpret_cast<std::int64_t*>(reaches + search.queries.count());
  unproved.reaches = reaches;
  std::vector<std::int16_t> assignments =
      balls_->assignments_of(search, search.queries.points, selection, reaches);
  unassign_few(search, assignments);
  std::vector<std::int64_t> const listed =
      selection.list != nullptr
          ? fetch(search.space, selection.list + selection.first, selection.count)
          : std::vector<std::int64_t>();
  ByCluster<std::int64_t> const queries(assignments, clusters_.size(), [&](std::size_t i) {
    return listed.empty() ? selection.first + narrow<std::int64_t>(i) : listed[i];
  });
  if (queries.ends.front() == selection.count) {
    return false;
  }

  upload_bytes(search.space, queries.numbers.data(), list,
               selection.count * std::int64_t{sizeof *list});
  search.space.fence();
  pass_on(search, {0, queries.ends.front(), list}, unproved);
  bool const all_prepared =
      std::all_of(clusters_.begin(), clusters_.end(),
                  [](Part const& cluster) { return cluster.prepared.has_value(); });
  std::int64_t spare_bytes = all_prepared ? 0 : spare();
  for (std::size_t i = 0; i < clusters_.size(); ++i) {
    Selection const own = queries.of(i, list);
    if (own.count > 0 && !search_cluster(search, own, clusters_[i], spare_bytes, unproved)) {
      pass_on(search, own, unproved);
    }
  }
  return true;
}

} // namespace kith
