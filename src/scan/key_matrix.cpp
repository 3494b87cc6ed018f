#include "scan/key_matrix.hpp"

#include "metrics/several_keys.hpp"
#include "metrics/shared_pair.hpp"

namespace kith {
namespace {

// As many pairs as there are registers for. Eight threads of a GPU share a patch, each with one of
// the partial sums of every key.
constexpr int patch_queries = on_gpu ? 8 : 4;
constexpr int patch_references = on_gpu ? 8 : 3;
constexpr int own_lanes = on_gpu ? 1 : lanes;
constexpr int threads_per_patch = lanes / own_lanes;
/// Adjacent patches form a square of this side, whose rows stay in the first cache.
constexpr int square_side = 4;

/// The references are widened, which takes this many bytes at most.
constexpr std::int64_t most_wide_bytes = on_gpu ? 256 << 20 : 32 << 20;

template <class Metric>
struct KeyMatrix {
  WideRows queries;
  WideRows references;
  double* keys;
  std::int64_t squares_across;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    std::int64_t const patch = thread / threads_per_patch;
    std::int64_t const square = patch / (square_side * square_side);
    std::int64_t const across = square % squares_across * square_side + patch % square_side;
    std::int64_t const down =
        square / squares_across * square_side + patch / square_side % square_side;
    if (down * patch_queries < queries.count && across * patch_references < references.count) {
      fill_patch(*this, down * patch_queries, across * patch_references,
                 static_cast<int>(thread % threads_per_patch));
    }
  }
};

/// Where a row's values start, or those of the last row if it is past the end.
KOKKOS_FORCEINLINE_FUNCTION double const* values_of(WideRows const& rows, std::int64_t row) {
  return rows[row < rows.count ? row : rows.count - 1]->value;
}

template <class Metric>
KITH_HOT_FUNCTION void fill_patch(KeyMatrix<Metric> const& matrix, std::int64_t first_query,
                                  std::int64_t first_row, int own_lane) {
  WideRows const& queries = matrix.queries;
  WideRows const& references = matrix.references;
  double sums[patch_queries][patch_references][own_lanes] = {};
  for (std::int64_t first = own_lane; first < queries.packs_per_row * lanes; first += lanes) {
    KITH_UNROLL_ALL
    for (int pair = 0; pair < patch_queries * patch_references; ++pair) {
      int const i = pair / patch_references;
      int const j = pair % patch_references;
      double const* const q = values_of(queries, first_query + i) + first;
      double const* const r = values_of(references, first_row + j) + first;
      KITH_LANES
      for (int lane = 0; lane < own_lanes; ++lane) {
        sums[i][j][lane] = with_term<Metric>(sums[i][j][lane], q[lane], r[lane]);
      }
    }
  }

  KITH_UNROLL_ALL
  for (int pair = 0; pair < patch_queries * patch_references; ++pair) {
    int const j = pair % patch_references;
    ProductSum sum;
    for (int lane = 0; lane < own_lanes; ++lane) {
      sum.partial[lane] = sums[pair / patch_references][j][lane];
    }
    double const total = on_gpu ? total_over_lanes(sum.partial[0], own_lane) : sum.total();
    std::int64_t const query = first_query + pair / patch_references;
    std::int64_t const row = first_row + j;
    if ((!on_gpu || j == own_lane) && query < queries.count && row < references.count) {
      bool const undirected =
          Metric::inspects && (queries.lacks_direction(query) || references.lacks_direction(row));
      matrix.keys[query * references.count + row] = undirected ? 1 : Metric::key(Added{total});
    }
  }
}

template <class Metric>
void fill(ExecutionSpace const& space, WideRows const& queries, WideRows const& references,
          double* keys) {
  std::int64_t const across = divide_up(references.count, square_side * patch_references);
  std::int64_t const down = divide_up(queries.count, square_side * patch_queries);
  constexpr int square_threads = square_side * square_side * threads_per_patch;
  using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>,
                                     Kokkos::LaunchBounds<128, 2>>;
  Kokkos::parallel_for("Kith::Scan::key_matrix",
                       light(Policy(space, 0, across * down * square_threads)),
                       KeyMatrix<Metric>{queries, references, keys, across});
}

} // namespace

bool suits_key_matrix(Definition definition, std::int64_t queries, std::int64_t references,
                      std::int64_t dimension) {
  return visit(definition,
               [](auto metric) {
                 return metric.form != Form::direct && metric.added_dimensions == 0;
               }) &&
         queries >= 32 && references >= 16 && dimension > 2 * lanes &&
         references * WideRows::bytes(dimension) <= most_wide_bytes;
}

void fill_key_matrix(ExecutionSpace const& space, Definition definition, WideRows const& queries,
                     WideRows const& references, double* keys) {
  // Once rows are transformed, the metrics that inspect them have the same key.
  auto const run = form_of(definition) == Form::product ? fill<metrics::InnerProduct>
                   : inspects_rows(definition)          ? fill<metrics::Cosine>
                                                        : fill<metrics::SquaredEuclidean>;
  run(space, queries, references, keys);
}

} // namespace kith
