#include "scores.hpp"

#include "base/narrow.hpp"
#include "base/transfer.hpp"
#include "filters/table.hpp"
#include "scan/prepare.hpp"
#include "support/shard.hpp"
#include "support/views.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace kith::test {
namespace {

/// Prepared rows as plain rows of numbers, if the format is one of floating point.
std::vector<std::vector<double>> decode(void const* codes, std::int64_t rows,
                                        std::int64_t dimension, Format const& format, Role role) {
  if (!is_floating(format)) {
    return {};
  }
  std::vector<char> bytes = fetch({}, static_cast<char const*>(codes),
                                  round_up(rows, role == Role::query ? block_rows : tile_rows) *
                                      format.row_bytes(dimension, role));
  std::vector<std::vector<double>> decoded;
  with_codec(format, bytes.data(), dimension, role, [&](auto const& codec) {
    if constexpr (!std::is_same_v<decltype(codec), Int8Codec const&>) {
      for (std::int64_t row = 0; row < rows; ++row) {
        auto& values = decoded.emplace_back();
        for (std::int64_t pack = 0; pack < codec.packs_per_row; ++pack) {
          for (auto const code : codec.row(row)[pack * codec.pack_stride()].value) {
            values.push_back(widen(code));
          }
        }
      }
    }
  });
  return decoded;
}

PairScore multiply(std::vector<double> const& query, std::vector<double> const& reference) {
  PairScore pair;
  for (std::size_t i = 0; i < query.size(); ++i) {
    double const term = query[i] * reference[i];
    pair.exact += term;
    pair.magnitude += std::fabs(term);
    double const sum = pair.score + term;
    auto const nearest = static_cast<float>(sum);
    pair.score = std::fabs(nearest) > std::fabs(sum) ? std::nextafter(nearest, 0.0F) : nearest;
  }
  return pair;
}

} // namespace

Scores score_all_pairs(PointSet const& references, PointSet const& queries, Options options,
                       Filter filter, Format const& format) {
  ExecutionSpace const space;
  std::int64_t const n = references.rows();
  std::int64_t const m = queries.rows();
  Workspace workspace("Kith::Test::workspace");
  workspace.reset(space, 4 << 20);
  StoredReferences const stored(space, points_of(references), options);
  Normalisation const normalisation(space, stored.view());
  PreparedReferences const prepared(space, stored.view(), format, normalisation);
  std::int64_t const d = prepared.dimension;
  CandidateLists const lists{workspace.take<Candidate>(m * n), workspace.take<std::uint32_t>(m),
                             workspace.take<float>(m), n};
  Points const points =
      copy_to_device(space, points_of(queries), workspace.take<char>(bytes_of(points_of(queries))));
  // Then they are encoded in float32, if the format is int8.
  bool const borrows = points.type == ElementType::float32 && stored.view().statistics == nullptr &&
                       format.encoding != Encoding::direct;
  WideRows const rows =
      borrows ? borrow_rows(points, {0, m})
              : widen_rows(space, points, {0, m}, stored.view().definition, workspace);
  PreparedQueries const batch = prepare_queries(
      space, prepared, rows, {{}, lists, nullptr, workspace.take<int>(1)}, workspace);
  if (filter != Filter::none) {
    std::int64_t const scratch = filter_row(filter).scratch_bytes(m, n, 1 << 20);
    filter_row(filter).run({space,
                            {batch.codes, prepared.codes.data(), narrow<int>(format.depth(d)),
                             narrow<int>(m), 0, narrow<int>(divide_up(n, tile_rows)), 0, lists},
                            prepared.bounds,
                            workspace.take<char>(scratch),
                            scratch});
  }
  options.filter = Filter::none;
  NeighbourLists const keys = workspace.take<Neighbour>(m, n);
  find_lists(points_of(references), options, {points}, keys);

  Scores scores{prepared.bounds, fetch(space, batch.terms, m), {}};
  auto const query_rows = decode(batch.codes, m, d, format, Role::query);
  auto const reference_rows = decode(prepared.codes.data(), n, d, format, Role::reference);
  auto const counts = fetch(space, lists.counts, m);
  auto const row_at = [&](std::int64_t position) {
    return narrow<std::size_t>(prepared.arrangement.rows.row_at(position));
  };
  for (std::size_t query = 0; query < counts.size(); ++query) {
    auto& pairs = scores.pairs.emplace_back(scores.terms[query].fits ? n : 0);
    if (pairs.empty()) {
      continue;
    }
    for (std::uint32_t position = 0; position < reference_rows.size(); ++position) {
      pairs[row_at(position)] = multiply(query_rows[query], reference_rows[position]);
    }
    for (Neighbour const& neighbour : fetch(space, keys.data() + query * pairs.size(), n)) {
      pairs.at(narrow<std::size_t>(neighbour.index)).key = neighbour.key;
    }
    if (filter != Filter::none) {
      EXPECT_EQ(counts[query], n)
          << "the lowest threshold must pass every reference, and no padding";
      for (Candidate const& candidate : fetch(space, lists.items + query * pairs.size(), n)) {
        pairs.at(row_at(candidate.position)).score = candidate.score;
      }
    }
  }
  return scores;
}

} // namespace kith::test
