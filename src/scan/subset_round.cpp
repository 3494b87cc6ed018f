#include "scan/subset_round.hpp"

#include "base/narrow.hpp"
#include "base/sort.hpp"
#include "scan/exhaustive.hpp"

#include <algorithm>

namespace kith {
namespace {

/// Preparing a row costs as much as a few of its keys.
constexpr std::int64_t least_subset_queries = 6;
/// A conservative list holds all of a smaller subset, and so all its copies of a point.
constexpr std::int64_t least_rows_for_copies = 1 << 15;

/// A subset, and its queries.
struct Part {
  Range places;  ///< In Subsets::order.
  Range queries; ///< In their order by subset.
  // Where a pass has them.
  Scramble scramble{};
  std::int64_t first_position = 0;
  std::int64_t first_slot = 0;
};

using Parts = std::vector<Part>;
using Numbers = Vector<std::int64_t>;

std::int64_t tiles_of(Part const& part) {
  return divide_up(part.places.count, tile_rows);
}

Numbers by_subset(Search const& search, Selection const& selection) {
  auto numbers = uninitialised<Numbers>(search.space, "Kith::Subsets::queries", selection.count);
  Kokkos::parallel_for(
      "Kith::Subsets::list", range(search.space, selection.count),
      KOKKOS_LAMBDA(std::int64_t i) { numbers[i] = selection[i]; });
  std::int64_t const* const firsts = search.subsets.firsts;
  if (firsts != nullptr && !is_sorted_by(search.space, firsts, numbers.data(), selection.count)) {
    sort_by(search.space, firsts, numbers.data(), selection.count);
  }
  return numbers;
}

/// Those that a filter could be of use to, from the smallest up.
Parts large_parts(Search const& search, Numbers const& numbers, std::int64_t least_rows) {
  Subsets const subsets = search.subsets;
  auto const count = narrow<std::int64_t>(numbers.size());
  if (subsets.firsts == nullptr) {
    return subsets.size >= least_rows ? Parts{{{0, subsets.size}, {0, count}}} : Parts();
  }
  // The first one's size counts the others.
  auto const found = uninitialised<Vector<Part>>(
      search.space, "Kith::Subsets::parts",
      1 + std::min(count / least_subset_queries, subsets.size / least_rows));
  clear(search.space, found.data());
  Kokkos::parallel_for(
      "Kith::Subsets::find", range(search.space, count), KOKKOS_LAMBDA(std::int64_t i) {
        Range const places = subsets.of(numbers[i]);
        auto const shares = [&](std::int64_t j) {
          return subsets.firsts[numbers[j]] == places.first;
        };
        if (places.count >= least_rows && (i == 0 || !shares(i - 1))) {
          std::int64_t const queries =
              partition_point(count - i, [&](std::int64_t j) { return shares(i + j); });
          if (queries >= least_subset_queries) {
            Part& part =
                found[1 + Kokkos::atomic_fetch_add(&found[0].places.count, std::int64_t{1})];
            part.places = places;
            part.queries = {i, queries};
          }
        }
      });
  Parts parts =
      fetch(search.space, found.data() + 1, fetch(search.space, found.data()).places.count);
  std::sort(parts.begin(), parts.end(), [](Part const& a, Part const& b) {
    return std::pair(a.places.count, a.places.first) < std::pair(b.places.count, b.places.first);
  });
  return parts;
}

/// Moves the numbers of a pass's queries to their slots, or back.
struct TakeQueries {
  Vector<Part> parts;
  Vector<BlockWork> blocks;
  Numbers numbers;
  Numbers slots;
  bool back;

  KOKKOS_FUNCTION void operator()(std::int64_t slot) const {
    Part const& part = parts[blocks[slot / block_rows].subset];
    std::int64_t const place = slot - part.first_slot;
    std::int64_t const held = back ? slots[slot] : -1;
    slots[slot] = place < part.queries.count ? numbers[part.queries.first + place] : -1;
    if (place < part.queries.count) {
      numbers[part.queries.first + place] = held;
    }
  }
};

/// Subsets of about one size, which share a prepared copy and a schedule.
class Pass {
public:
  Pass(Search const& search, Filter filter)
      : search_(search), filter_(filter), band_(filter_row(filter).band_rows),
        format_(filter_row(filter).format(search.references.definition, &search.space)) {}

  /// Takes a part, unless it is far larger than the first or the room is too small.
  bool add(Part part, std::int64_t room) {
    std::int64_t const positions = positions_ + tiles_of(part) * tile_rows;
    std::int64_t const slots = slots_ + round_up(part.queries.count, band_);
    std::int64_t const columns = search_.references.points.columns + 1;
    std::int64_t const bytes =
        PreparedReferences::bytes(positions, columns, format_) + positions * 5 + slots * 9 +
        narrow<std::int64_t>(parts_.size() + 1) * Normalisation::subset_bytes(columns);
    if (bytes > room || positions > Scramble::most_rows ||
        (!parts_.empty() && tiles_of(part) > 2 * tiles_of(parts_.front()))) {
      return false;
    }
    part.scramble = Scramble(part.places.count);
    part.first_position = std::exchange(positions_, positions);
    part.first_slot = std::exchange(slots_, slots);
    queries_ += part.queries.count;
    parts_.push_back(part);
    return true;
  }

  bool is_empty() const { return parts_.empty(); }
  std::int64_t queries() const { return queries_; }

  /// Whether it is faster than the key of every pair.
  bool pays() const {
    auto const count = narrow<std::int64_t>(parts_.size());
    Shape shape = search_.shape(queries_);
    shape.references = positions_ / count;
    shape.fraction = search_.subsets.all_eligible ? 1 : shape.fraction;
    Definition const definition = search_.references.definition;
    return is_worth_filtering(search_.machine, shape, filter_) &&
           subsets_cost(search_.machine, shape, static_cast<double>(count), filter_, definition) <
               keys_cost(search_.machine, shape);
  }

  /// Strikes its queries from `numbers`, unless it returns false.
  bool run(Numbers const& numbers, Normalisation const& normalisation, Caution caution,
           Unproved const& unproved) const;

private:
  WorkList work_list() const {
    WorkList work;
    work.least_rows = parts_.front().places.count;
    for (Part const& part : parts_) {
      work.more_tiles = narrow<int>(tiles_of(part) - tiles_of(parts_.front()));
      for (std::int64_t first = 0; first < round_up(part.queries.count, band_);
           first += block_rows) {
        work.blocks.push_back(
            {narrow<int>(&part - parts_.data()), narrow<int>(part.first_position / tile_rows),
             work.more_tiles,
             narrow<int>(std::clamp<std::int64_t>(part.queries.count - first, 0, block_rows))});
      }
    }
    work.on_device = upload(search_.space, "Kith::Subsets::blocks", work.blocks);
    return work;
  }

  Search const& search_;
  Filter filter_;
  std::int64_t band_;
  Format format_;
  Parts parts_;
  std::int64_t positions_ = 0;
  std::int64_t slots_ = 0; ///< For queries, with the gaps that fill up each subset's bands.
  std::int64_t queries_ = 0;
};

bool Pass::run(Numbers const& numbers, Normalisation const& normalisation, Caution caution,
               Unproved const& unproved) const {
  ExecutionSpace const& space = search_.space;
  References const& references = search_.references;
  Subsets const subsets = search_.subsets;
  auto const count = narrow<std::int64_t>(parts_.size());
  Vector<Part> const parts = upload(space, "Kith::Subsets::pass", parts_);
  WorkList const work = work_list();

  auto const rows = uninitialised<Vector<std::uint32_t>>(space, "Kith::Subsets::rows", positions_);
  auto const tile_subsets =
      uninitialised<Vector<int>>(space, "Kith::Subsets::tiles", positions_ / tile_rows);
  auto const starts = uninitialised<Numbers>(space, "Kith::Subsets::starts", count);
  Kokkos::parallel_for(
      "Kith::Subsets::arrange", range(space, positions_), KOKKOS_LAMBDA(std::int64_t position) {
        std::int64_t const subset =
            partition_point(count,
                            [&](std::int64_t i) { return parts[i].first_position <= position; }) -
            1;
        Part const& part = parts[subset];
        std::int64_t const place = part.scramble.row_at(position - part.first_position);
        rows[position] =
            place < 0 ? Scramble::no_row
                      : static_cast<std::uint32_t>(subsets.row_at(part.places.first + place));
        if (position % tile_rows == 0) {
          tile_subsets[position / tile_rows] = static_cast<int>(subset);
        }
        if (position == part.first_position) {
          starts[subset] = position;
        }
      });
  Arrangement arrangement(references, normalisation);
  arrangement.rows = Scramble(positions_, rows.data());
  if (parts_.back().places.count < least_rows_for_copies) {
    arrangement.copies = {};
  }
  StoredCentres centres;
  if (form_of(references.definition) == Form::squares && subsets.firsts != nullptr) {
    centres = normalisation.for_subsets(space, references, arrangement.rows, starts);
    arrangement.centres = centres.view;
    arrangement.tile_subsets = tile_subsets.data();
  }
  PreparedReferences const prepared(space, references, format_, normalisation, arrangement);

  auto const slots = uninitialised<Numbers>(space, "Kith::Subsets::slots", slots_);
  Vector<BlockWork> const blocks = work.on_device;
  auto const exchange = [&](bool back) {
    Kokkos::parallel_for("Kith::Subsets::take_queries", range(space, slots_),
                         TakeQueries{parts, blocks, numbers, slots, back});
  };
  exchange(false);
  if (!run_filtered_round(search_, {0, slots_, slots.data()}, prepared, filter_, caution, unproved,
                          &work)) {
    exchange(true);
    space.fence();
    return false;
  }
  space.fence();
  return true;
}

/// The `count` numbers that have not been struck.
Numbers remaining(ExecutionSpace const& space, Numbers const& numbers, std::int64_t count) {
  auto left = uninitialised<Numbers>(space, "Kith::Subsets::left", count);
  Kokkos::parallel_scan(
      "Kith::Subsets::left", range(space, narrow<std::int64_t>(numbers.size())),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & place, bool last_pass) {
        if (numbers[i] >= 0) {
          if (last_pass) {
            left[place] = numbers[i];
          }
          ++place;
        }
      });
  return left;
}

} // namespace

std::optional<std::int64_t> run_subset_round(Search const& search, Selection const& selection,
                                             Normalisation const& normalisation, Filter filter,
                                             Caution caution, std::int64_t room,
                                             Unproved const& unproved) {
  room -= selection.count * std::int64_t{sizeof(std::int64_t)};
  if (room <
      (search.subsets.firsts != nullptr ? sorting_bytes(selection.count) : selection.count * 8)) {
    return std::nullopt;
  }
  Numbers const numbers = by_subset(search, selection);
  Shape const shape = search.shape(selection.count);
  Parts const parts = large_parts(search, numbers, least_rows_to_filter(shape));
  std::int64_t left = selection.count;
  for (auto next = parts.begin(); next != parts.end();) {
    Pass pass(search, filter);
    while (next != parts.end() && pass.add(*next, room)) {
      ++next;
    }
    if (pass.is_empty()) {
      break; // Those after it are larger still.
    }
    if (pass.pays() && pass.run(numbers, normalisation, caution, unproved)) {
      left -= pass.queries();
    }
  }
  if (left > 0) {
    Numbers const rest = remaining(search.space, numbers, left);
    run_exhaustive_round(search, {0, left, rest.data()}, unproved.status);
    search.space.fence();
  }
  return left;
}

} // namespace kith
