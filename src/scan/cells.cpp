#include "scan/cells.hpp"

#include "core/narrow.hpp"
#include "core/upload.hpp"
#include "plan/rungs.hpp"
#include "scan/filter.hpp"

#include <algorithm>
#include <numeric>

namespace kith {
namespace {

/// The keys of a smaller cell's pairs, in coordinates, cost less than a round of its own.
constexpr double least_cell_work = on_gpu ? 3e6 : 0;

/// Numbers in the order of their balls. Those with none come first.
template <class Number>
struct ByHome {
  template <class NumberAt>
  ByHome(std::vector<std::int16_t> const& homes, std::size_t balls, NumberAt const& number_at)
      : numbers(homes.size()), ends(balls + 1) {
    std::int64_t* const end_of = ends.data() + 1;
    for (std::int16_t const home : homes) {
      ++end_of[home];
    }
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::int64_t{0});
    for (std::size_t i = 0; i < homes.size(); ++i) {
      numbers[static_cast<std::size_t>(end_of[homes[i]]++)] = static_cast<Number>(number_at(i));
    }
  }

  Selection of(std::size_t ball, std::int64_t const* list = nullptr) const {
    return {ends[ball], ends[ball + 1] - ends[ball], list};
  }

  std::vector<Number> numbers;
  std::vector<std::int64_t> ends;
};

void pass_on(Search const& search, Selection const& selection, std::int64_t* unresolved) {
  RoundStatus* const status = search.status;
  Kokkos::parallel_for(
      "Kith::Cells::pass_on", range(search.space, selection.count), KOKKOS_LAMBDA(std::int64_t i) {
        unresolved[Kokkos::atomic_fetch_add(&status->unresolved, 1U)] = selection[i];
      });
}

} // namespace

bool Cells::suit(Search const& search, std::int64_t spare_bytes) {
  return visit(search.references.definition,
               [](auto metric) {
                 return metric.form == Form::squares && metric.added_dimensions == 0;
               }) &&
         search.references.points.rows * std::int64_t{2 * sizeof(std::uint32_t)} <= spare_bytes;
}

Cells::Cells(Search const& search, Frame const& frame, std::int64_t spare_bytes) {
  std::vector<Cluster> const clusters =
      find_clusters(search.space, search.references, frame, spare_bytes);
  if (clusters.empty()) {
    return;
  }
  Points const& points = search.references.points;
  balls_.emplace(search.space, clusters);
  std::vector<std::int16_t> const homes = balls_->homes_of(search, points, {0, points.rows});
  ByHome<std::uint32_t> const rows(homes, clusters.size(), [](std::size_t i) { return i; });
  rows_ = upload(search.space, "Kith::Cells::rows", rows.numbers);
  bytes_ = points.rows * std::int64_t{sizeof(std::uint32_t)};
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    Cell& cell = cells_.emplace_back();
    cell.frame.centre = balls_->centre(narrow<std::int64_t>(i));
    cell.frame.scale = scale_for(clusters[i].width);
    cell.rows = Scramble(rows.of(i).count, rows_.data() + rows.of(i).first);
  }
  for (std::int64_t const row : frame.repeated_rows) {
    if (std::int16_t const home = homes[narrow<std::size_t>(row)]; home != Balls::none) {
      cells_[static_cast<std::size_t>(home)].frame.repeated_rows.push_back(row);
    }
  }
}

bool Cells::search_cell(Search const& search, Selection const& selection, Cell& cell,
                        std::int64_t& spare_bytes, std::int64_t* unresolved) {
  std::optional<PreparedReferences> passing;
  if (!cell.prepared) {
    Format const format =
        format_of(search.options.filter, search.references.definition, &search.space);
    std::int64_t const bytes =
        PreparedReferences::bytes(cell.rows.size(), search.references.points.columns, format);
    if (bytes > spare_bytes) {
      return false;
    }
    // Room is left for a copy that is not kept.
    bool const keeps = 2 * bytes <= spare_bytes;
    (keeps ? cell.prepared : passing)
        .emplace(search.space, search.references, format, cell.frame, cell.rows);
    spare_bytes -= keeps ? bytes : 0;
    bytes_ += keeps ? bytes : 0;
  }
  return run_filtered_round(search, selection, passing ? *passing : cell.prepared.value(),
                            search.options.filter, Caution::bold, unresolved);
}

void Cells::keep_paying(Search const& search, std::vector<std::int16_t>& homes) const {
  std::vector<std::int64_t> counts(cells_.size());
  for (std::int16_t const home : homes) {
    if (home != Balls::none) {
      ++counts[static_cast<std::size_t>(home)];
    }
  }
  std::vector<bool> pays;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    Shape shape = search.shape({0, counts[i]});
    shape.references = cells_[i].rows.size();
    pays.push_back(is_worth_filtering(shape, search.options.filter) &&
                   static_cast<double>(shape.references * shape.dimension) *
                           static_cast<double>(shape.queries) >=
                       least_cell_work);
  }
  for (std::int16_t& home : homes) {
    home = home != Balls::none && pays[static_cast<std::size_t>(home)] ? home : Balls::none;
  }
}

bool Cells::run_round(Search search, Selection const& selection, void* scratch, Spare const& spare,
                      std::int64_t* unresolved) {
  if (!balls_) {
    return false;
  }
  auto* const reaches = static_cast<double*>(scratch);
  auto* const list = reinterpret_cast<std::int64_t*>(reaches + search.queries.rows);
  search.reaches = reaches;
  std::vector<std::int16_t> homes = balls_->homes_of(search, search.queries, selection, reaches);
  keep_paying(search, homes);
  std::vector<std::int64_t> const listed =
      selection.list != nullptr
          ? fetch(search.space, selection.list + selection.first, selection.count)
          : std::vector<std::int64_t>();
  ByHome<std::int64_t> const queries(homes, cells_.size(), [&](std::size_t i) {
    return listed.empty() ? selection.first + narrow<std::int64_t>(i) : listed[i];
  });
  if (queries.ends.front() == selection.count) {
    return false;
  }

  upload_bytes(search.space, queries.numbers.data(), list,
               selection.count * std::int64_t{sizeof *list});
  search.space.fence();
  pass_on(search, {0, queries.ends.front(), list}, unresolved);
  bool const all_prepared = std::all_of(cells_.begin(), cells_.end(),
                                        [](Cell const& cell) { return cell.prepared.has_value(); });
  std::int64_t spare_bytes = all_prepared ? 0 : spare();
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    Selection const own = queries.of(i, list);
    if (own.count > 0 && !search_cell(search, own, cells_[i], spare_bytes, unresolved)) {
      pass_on(search, own, unresolved);
    }
  }
  return true;
}

} // namespace kith
